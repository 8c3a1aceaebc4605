"""What goes into the extension. LibreOffice runs it in its own Python, which may be 3.8 and has no xlscore."""
