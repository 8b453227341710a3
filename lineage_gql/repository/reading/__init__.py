"""Reads, by subject. Each goes through a `ReadView`, which knows the account and the time."""
