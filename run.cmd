@echo off
rem run [ARGS]   set up on first use, then start Chainwatch. Also: run test, check, bench, bundle.
setlocal
set "root=%~dp0"
set "python=%root%.venv\Scripts\python.exe"
set "needs=app"
for %%t in (test bench check pictures) do if "%~1"=="%%t" set "needs=dev"
if "%~1"=="bundle" set "needs=bundle"

fc /b "%root%pyproject.toml" "%root%.venv\ready-%needs%" >nul 2>&1 && goto ready
set "found="
for %%p in ("python" "py -3") do if not defined found (
    %%~p -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>&1 && set "found=%%~p"
)
if not defined found (
    echo Chainwatch needs Python 3.11 or later. Install it from python.org and try again. 1>&2
    exit /b 2
)
%found% "%root%resources\packaging\set_up.py" %needs% 1>&2 || exit /b 2

:ready
if not "%needs%"=="app" goto task
"%python%" "%root%main.py" %*
exit /b %errorlevel%

:task
cd /d "%root%"
"%python%" -m resources.packaging.tasks %*
exit /b %errorlevel%
