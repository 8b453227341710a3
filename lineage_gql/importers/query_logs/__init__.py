"""Query logs: writes become lineage, and reads become usage."""
