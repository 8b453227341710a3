"""Questions about the whole graph."""
