"""Read a live warehouse, and hand what it holds to `ingest/`."""
