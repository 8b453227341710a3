"""A verdict as a graph, from the changes to what they hit."""

from lineage_gql.check.verdict import Verdict
from lineage_gql.cli.output.diagrams import Graph
from lineage_gql.cli.output.verdicts.wording import accept_options


def whole_graph(verdict: Verdict) -> Graph:
    graph = _draw(verdict, {change.asset: change.name for change in verdict.changes}, len(verdict.assets))
    for test in verdict.tests:
        graph.labels.setdefault(test.asset, test.asset)
        graph.labels[test.unique_id] = f"{test.name} (test, BREAKING){verdict.mark(test)}"
        graph.arrows.append((test.asset, test.unique_id))
    notes = [(f"REFUSED: {entry.reason}", entry) for entry in verdict.refusals]
    notes += [(f"UNJUDGED{verdict.mark(entry)}: {entry.reason}", entry) for entry in verdict.all_unjudged]
    for place, (note, entry) in enumerate(notes):
        graph.labels[place] = note
        graph.arrows.extend((change.asset, place) for change in entry.changes if change.asset in graph.labels)
    if verdict.to_accept:
        graph.labels[len(notes)] = f"If this is meant: {' '.join(accept_options(verdict))}"
    return graph


def small_graph(verdict: Verdict, most_assets: int) -> Graph:
    """Draw the worst-hit assets, and as many of the changes that cause them."""
    causes = {change.asset: change.name for asset in verdict.assets[:most_assets] for change in asset.changes}
    return _draw(verdict, dict(list(causes.items())[:most_assets]), most_assets)


def _draw(verdict: Verdict, changed: dict[str, str], most_assets: int) -> Graph:
    assets = verdict.assets[:most_assets]
    marks = {change.asset: " (accepted)" for change in verdict.accepted}
    marks |= {c.asset: " (partly accepted)" for c in verdict.changes if c.asset in marks and c not in verdict.accepted}
    labels = {key: f"{name} (changed){marks.get(key, '')}" for key, name in changed.items()}
    for asset in assets:
        state = f"changed, {asset.severity.name}" if asset.object_id in changed else asset.severity.name
        labels[asset.object_id] = f"{asset.name} ({state}){verdict.mark(asset)}"
    arrows = [(asset.through, asset.object_id) for asset in assets if asset.through and asset.through in labels]

    # An asset has one route but may have many causes. A direct arrow joins each that would otherwise stand alone.
    sources, destinations = {source for source, _ in arrows}, {destination for _, destination in arrows}
    for asset in assets:
        for change in asset.changes:
            is_joined = change.asset in sources and asset.object_id in destinations
            if not is_joined and change.asset in changed and change.asset != asset.object_id:
                arrows.append((change.asset, asset.object_id))
                sources.add(change.asset)
                destinations.add(asset.object_id)
    return Graph(labels, [(source, destination) for source, destination in arrows if source != destination])
