"""Linear programming in exact integers."""
