"""Types and fields of Monte Carlo's that have no values here.

pycarlo selects every field of a type unless it is told otherwise, so they must exist for its documents to be valid.
"""

NEVER_RETURNED = "Monte Carlo's; never returned here."
