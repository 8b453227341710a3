"""The parts of `catalog.py`: what each kind of statement does to a database, and when the engine refuses it."""
