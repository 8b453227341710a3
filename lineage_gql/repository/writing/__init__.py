"""The one write path: `writer` queues batches, and `apply` stores them."""
