"""LibreOffice Calc as a host: an extension that passes each call to a resident process of this Python."""
