"""Fingerprints of what a query computes."""
