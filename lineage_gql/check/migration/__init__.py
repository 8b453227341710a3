"""A migration's statements, played on the stored tables, as changes and as questions for the stored graph."""
