@"%~dp0Python\python.exe" -m xlscore %*
