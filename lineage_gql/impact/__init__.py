"""What a change does to all that lies downstream. The rating rules are in rules.py, and nowhere else."""
