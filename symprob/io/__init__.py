"""Files: networks and tables of data."""
