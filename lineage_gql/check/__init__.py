"""Pure functions from two versions of a project, or from a migration, to its changes and what they hit."""
