@echo off
rem run [ARGS]   set up on first use, then start Chainwatch. Also: run test, check, bench, bundle.
setlocal
set "root=%~dp0"
set "python=%root%.venv\Scripts\python.exe"
set "needs=app"
for %%t in (test bench check pictures) do if "%~1"=="%%t" set "needs=dev"
if "%~1"=="bundle" set "needs=bundle"

if not exist "%python%" goto find_python
if not exist "%root%.venv\ready-%needs%" goto find_python
fc /b "%root%pyproject.toml" "%root%.venv\ready-%needs%" >nul 2>&1
if "%errorlevel%"=="0" goto ready

:find_python
set "is_recent=import sys; sys.exit(sys.version_info < (3, 11))"
set "found=python"
%found% -c "%is_recent%" >nul 2>&1
if "%errorlevel%"=="0" goto set_up
set "found=py -3"
%found% -c "%is_recent%" >nul 2>&1
if "%errorlevel%"=="0" goto set_up
echo Chainwatch needs Python 3.11 or later. Install it from python.org and try again. 1>&2
exit /b 2

:set_up
%found% "%root%resources\packaging\set_up.py" %needs% 1>&2
if not "%errorlevel%"=="0" exit /b 2

:ready
if not "%needs%"=="app" goto task
"%python%" "%root%main.py" %*
exit /b %errorlevel%

:task
cd /d "%root%"
"%python%" -m resources.packaging.tasks %*
exit /b %errorlevel%
