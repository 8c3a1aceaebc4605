"""What the worksheet functions and the buttons do, in whichever spreadsheet program they are used."""
