"""Data files, and the counts that tables are made from. Nothing here knows the language."""
