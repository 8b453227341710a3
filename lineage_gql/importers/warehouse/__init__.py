"""A live warehouse: `connecting.py` and `catalog.py` read it, and `batches.py` restates what it holds."""
