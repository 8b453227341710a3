from typing import Annotated

import typer

from lineage_gql.cli.options import AccountOption, DatabaseOption, DryRunOption, JsonOption, UrlOption
from lineage_gql.cli.removing import YesOption, remove_after_asking
from lineage_gql.cli.terminal import print_json, print_table
from lineage_gql.client import Where, ask
from lineage_gql.model.text import plain
from lineage_gql.secrets import mask

app = typer.Typer(help="List warehouses and tools, make two names mean one, or remove one.", no_args_is_help=True)

_LIST = "{ lineageResources { name uuid type aliases } }"
_ALIAS = """mutation ($resource: String!, $alias: String!) {
  aliasLineageResource(resource: $resource, alias: $alias) { name uuid } }"""


@app.command("list")
def list_resources(
    as_json: JsonOption = False, database: DatabaseOption = None, url: UrlOption = None, account: AccountOption = None
) -> None:
    """List the resources, with their aliases."""
    resources = Where(database, url, account).run(lambda target: ask(target, _LIST))
    if as_json:
        print_json(resources)
    else:
        rows = [(r["name"], r["uuid"], r["type"] or "", ", ".join(r["aliases"])) for r in resources]
        print_table(["NAME", "UUID", "TYPE", "ALIASES"], rows)


@app.command()
def alias(
    resource: Annotated[str, typer.Argument(help="The name or UUID of the resource that stays.")],
    alias: Annotated[str, typer.Argument(help="A further name or UUID for it.")],
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Make ALIAS mean RESOURCE. Nodes under ALIAS are merged in for good; their old MCONs still resolve."""
    where = Where(database, url, account)
    kept = where.run(lambda target: ask(target, _ALIAS, resource=resource, alias=alias), may_create=True)
    print(plain(f"{mask(alias)} now means {kept['name']} ({kept['uuid']})"))


@app.command()
def remove(
    resource: Annotated[str, typer.Argument(help="Its name or UUID.")],
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Delete a resource for good, with its nodes and all their edges."""
    remove_after_asking(Where(database, url, account), "resource", resource, yes, dry_run)
