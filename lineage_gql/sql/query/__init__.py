"""The lineage of one query. Begin at `analysis.py`; `type_check.py` follows types along the same trace."""
