"""Monte Carlo's push API: its bodies, and the batches that they mean."""
