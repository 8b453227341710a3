"""Two versions of a dbt project. `review.py` is the way in."""
