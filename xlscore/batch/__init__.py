"""The file host: reading tables from files, and writing result sheets into them."""
