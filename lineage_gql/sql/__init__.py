"""Lineage from SQL. `reader.py` finds a text's writes, `tracker.py` adds them up, and `script.py` makes batches."""
