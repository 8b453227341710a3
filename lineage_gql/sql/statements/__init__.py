"""What each kind of statement writes. `kinds.py` reads sqlglot's trees, and `forms.py` what sqlglot cannot parse."""
