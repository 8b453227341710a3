"""Algorithms over integer node keys. They reach stored lineage only through the functions they are given."""
