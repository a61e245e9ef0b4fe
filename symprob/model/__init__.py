"""What has been stated: variables, the graph and the facts, with every name resolved."""
