@echo off
rem Lets Chainwatch, from where it is now, open .chainwatch and .model files for this user.
set "key=HKCU\Software\Classes"
reg add "%key%\Chainwatch.File\DefaultIcon" /ve /d "%~dp0chainwatch.exe,0" /f >nul
reg add "%key%\Chainwatch.File\shell\open\command" /ve /d "\"%~dp0chainwatch.exe\" \"%%1\"" /f >nul
for %%e in (.chainwatch .model) do reg add "%key%\%%e" /ve /d Chainwatch.File /f >nul
echo A double-click now opens .chainwatch and .model files. If you move this folder, run this again.
