"""Documents as people hand them in, each read into the same few kinds of block."""
