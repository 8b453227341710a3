"""Pure functions from other tools' documents to batches."""
