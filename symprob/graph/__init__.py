"""The dependency graph, and what its shape alone says about independence."""
