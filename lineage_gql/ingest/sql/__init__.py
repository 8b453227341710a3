"""Column lineage from SQL. sqlglot parses and qualifies; `flow` follows the columns."""
