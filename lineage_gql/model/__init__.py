"""The values that pass between the layers, and the rules that need no database."""
