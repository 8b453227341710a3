"""The one way in: `writer` queues batches, `apply` edits a `WorkingCopy` of their rows, and `changes` saves it."""
