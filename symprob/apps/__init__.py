"""The programs on top of the Python interface."""
