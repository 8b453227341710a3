"""Reading SQL. `reader.py` turns a text into operations, `catalog.py` plays them, and `query/` traces one query."""
