"""The GraphQL API: ours at the top, and the mirror of Monte Carlo's in `monte_carlo/`."""
