"""The server: its doors, and what they share. `app.py` puts them together."""
