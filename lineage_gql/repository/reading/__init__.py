"""Reads, by subject. Each goes through a `Snapshot`, which knows the account and the time."""
