"""`explain`: worked solutions."""
