"""Tables of data, and the counts that are learned from them."""
