"""A model as a whole network, and a network as the text of any format."""
