"""SQL scripts as batches."""
