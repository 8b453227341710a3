"""Monte Carlo's reads and helpers, as a thin translation over the same repository."""
