"""One query's columns and rows, followed back to real tables. `analysis.py` is the way in."""
