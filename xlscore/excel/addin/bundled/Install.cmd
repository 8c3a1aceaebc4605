@echo off
title Install xlscore
if not exist "%~dp0Python\python.exe" (
  echo The zip file is not unpacked. Right-click it, choose Extract All, and open Install in the new folder.
  pause
  exit /b 1
)
echo Installing the xlscore add-in. This takes up to a minute.
"%~dp0Python\python.exe" -m xlscore addin install
if errorlevel 1 (
  pause
  exit /b 1
)
"%~dp0Python\python.exe" -m xlscore addin doctor
echo.
echo Keep this folder where it is: Excel runs xlscore from it.
pause
exit /b 0
