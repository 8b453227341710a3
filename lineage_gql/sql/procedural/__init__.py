"""Finding the statements inside routines, blocks, branches and loops."""
