"""Facts that leave the distribution open, as polynomial conditions on its unknown numbers."""
