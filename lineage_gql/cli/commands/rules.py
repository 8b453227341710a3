"""`lineage-gql rules`."""

import getpass
from contextlib import suppress
from typing import Annotated, Any

import typer

from lineage_gql.cli.naming import amounts, print_named
from lineage_gql.cli.options import AccountOption, DatabaseOption, DryRunOption, JsonOption, UrlOption
from lineage_gql.cli.terminal import print_json, print_table, short_time
from lineage_gql.client import Target, Where, ask
from lineage_gql.errors import NotFound, quoted
from lineage_gql.mcon import as_uuid
from lineage_gql.model.kinds import RuleKind
from lineage_gql.model.text import plain

app = typer.Typer(help="Corrections that outlive every import.", no_args_is_help=True)
add = typer.Typer(help="Add a rule, and apply it to what is stored.", no_args_is_help=True)
app.add_typer(add, name="add")

_RULE = """uuid kind summary resourceId pattern projectRegexp datasetRegexp tableRegexp replacement caseInsensitive
  source { resourceId objectType objectId } destination { resourceId objectType objectId } reason author updatedAt"""
_LIST = f"{{ lineageRules {{ {_RULE} }} }}"
_RESOURCES = "{ lineageResources { uuid name } }"
_ADD = """mutation ($rule: LineageRuleInput!, $dryRun: Boolean!) {
  addLineageRule(rule: $rule, dryRun: $dryRun) { rule { uuid summary } nodeCount edgeCount matches } }"""
_REMOVE = "mutation ($uuid: UUID!) { removeLineageRule(uuid: $uuid) { kind summary } }"

Pattern = Annotated[str, typer.Argument(help="A regular expression, searched for in ids such as db:schema.table.")]
Asset = Annotated[str, typer.Argument(help="A table's name, an objectId, a dbt unique_id or an MCON.")]
Reason = Annotated[str, typer.Option("--reason", help="Why, for whoever meets the rule later.")]
Resource = Annotated[str | None, typer.Option("--resource", metavar="NAME|UUID", help="Act only in this one.")]
IgnoreCase = Annotated[bool, typer.Option("--ignore-case", help="In a table's id, case is always ignored.")]


@add.command("block")
def block(
    pattern: Pattern,
    reason: Reason,
    resource: Resource = None,
    ignore_case: IgnoreCase = False,
    dry_run: DryRunOption = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Keep out the nodes that match, with their edges."""
    rule = {"kind": RuleKind.BLOCK, "pattern": pattern, "resource": resource, "caseInsensitive": ignore_case}
    _add(rule, reason, dry_run, Where(database, url, account))


@add.command("rename")
def rename(
    pattern: Pattern,
    replacement: Annotated[str, typer.Argument(help="Put in the place of each match. $1 stands for a group.")],
    reason: Reason,
    resource: Resource = None,
    ignore_case: IgnoreCase = False,
    dry_run: DryRunOption = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Rewrite ids, so that events_20260101 becomes events. Old MCONs still resolve."""
    rule = {
        "kind": RuleKind.RENAME,
        "replacement": replacement,
        "pattern": pattern,
        "resource": resource,
        "caseInsensitive": ignore_case,
    }
    _add(rule, reason, dry_run, Where(database, url, account))


@add.command("collapse")
def collapse(
    pattern: Pattern,
    reason: Reason,
    resource: Resource = None,
    ignore_case: IgnoreCase = False,
    dry_run: DryRunOption = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Have walks pass through the nodes that match, without listing them."""
    rule = {"kind": RuleKind.COLLAPSE, "pattern": pattern, "resource": resource, "caseInsensitive": ignore_case}
    _add(rule, reason, dry_run, Where(database, url, account))


@add.command("block-edge")
def block_edge(
    source: Asset,
    destination: Asset,
    reason: Reason,
    dry_run: DryRunOption = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Keep out the edge from one asset to another, whoever claims it."""
    rule = {"kind": RuleKind.BLOCK_EDGE, "source": source, "destination": destination}
    _add(rule, reason, dry_run, Where(database, url, account))


@app.command("list")
def list_rules(
    as_json: JsonOption = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """List the rules, in the order in which they apply."""

    async def rules_and_resources(target: Target) -> tuple[Any, Any]:
        return await ask(target, _LIST), await ask(target, _RESOURCES)

    rules, resources = Where(database, url, account).run(rules_and_resources)
    if as_json:
        print_json(rules)
        return
    names = {resource["uuid"]: resource["name"] for resource in resources}
    rows = []
    for rule in rules:
        resource = names.get(rule["resourceId"], rule["resourceId"] or "")
        rows.append(
            [
                rule["uuid"],
                rule["summary"],
                resource,
                rule["reason"] or "",
                rule["author"] or "",
                short_time(rule["updatedAt"]),
            ]
        )
    print_table(["ID", "RULE", "RESOURCE", "REASON", "AUTHOR", "WRITTEN"], rows)


@app.command()
def remove(
    uuid: Annotated[str, typer.Argument(metavar="ID", help="As `rules list` shows it.")],
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Remove a rule. What it kept out or renamed comes back with the next import."""
    if not as_uuid(uuid):
        raise NotFound(f"{quoted(uuid)} is not the ID of a rule; `lineage-gql rules list` shows them")
    rule = Where(database, url, account).run(lambda target: ask(target, _REMOVE, uuid=uuid), writes=True)
    advice = "" if rule["kind"] == RuleKind.COLLAPSE else "; import again to get back what it matched"
    print(plain(f"removed the rule {rule['summary']}{advice}"))


def _add(rule: dict[str, Any], reason: str, dry_run: bool, where: Where) -> None:
    given = rule | {"reason": reason}
    with suppress(OSError, KeyError):  # a container's user may have no name
        given["author"] = getpass.getuser()
    added = where.run(lambda target: ask(target, _ADD, rule=given, dryRun=dry_run), may_create=True, dry_run=dry_run)
    print_named("matches", added["matches"], (), added["nodeCount"], dry_run)
    what = f"the rule {added['rule']['summary']}, which matches {amounts(added)}"
    print(plain(f"dry run: would add {what}" if dry_run else f"added {what}; its ID is {added['rule']['uuid']}"))
