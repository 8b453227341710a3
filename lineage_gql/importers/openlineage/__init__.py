"""OpenLineage events as batches: input IS_READ_BY job, and job MODIFIES output."""
