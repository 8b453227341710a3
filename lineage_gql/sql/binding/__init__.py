"""SQL that runs later, such as a routine or a saved query, bound against a catalog."""
