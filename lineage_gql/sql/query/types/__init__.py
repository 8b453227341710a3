"""Follow types through a query, and find the uses of them that an engine refuses."""
