"""Two versions of something -> the changes between them, and a verdict on what those hit."""
