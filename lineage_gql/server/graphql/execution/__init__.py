"""Running an operation, from a document's text to the answer. Start reading at `run.py`."""
