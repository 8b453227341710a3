"""Telling people what hits their assets: subscribers through the outbox, and a command's `--webhook` at once."""
