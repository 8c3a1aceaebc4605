@echo off
title Uninstall xlscore
"%~dp0Python\python.exe" -m xlscore addin remove
if errorlevel 1 (
  pause
  exit /b 1
)
echo You can now delete this folder.
pause
exit /b 0
