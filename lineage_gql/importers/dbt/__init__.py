"""A dbt project as one snapshot, from its manifest and catalog."""
