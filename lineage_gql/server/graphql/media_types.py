"""Which of its two media types a GraphQL answer has."""

import re

JSON = "application/json"
GRAPHQL_RESPONSE = "application/graphql-response+json"

_WEIGHT = re.compile(r";\s*q=([01](?:\.[0-9]*)?)")


def chosen_media_type(accept: str) -> str:
    """Choose GraphQL's own type only where it is named, and plain JSON is not preferred by weight or by order."""
    weights: dict[str, float] = {}
    for entry in accept.lower().split(","):
        name = entry.partition(";")[0].strip()
        weight = float(found[1]) if (found := _WEIGHT.search(entry)) else 1
        if name in (JSON, GRAPHQL_RESPONSE) and weight > 0:
            weights[name] = weight
    return max(weights, key=weights.__getitem__, default=JSON)
