"""All that a program can lean on beside the GraphQL schema, as lines that a later release must still have."""

import inspect

import typer.main

import lineage_gql
from lineage_gql import AsyncClient, Settings, cli, create_app, errors


def routes():
    app = create_app(Settings())
    return sorted(f"{method} {route.path}" for route in app.routes for method in getattr(route, "methods", ["GET"]))


def flags(command=None, path="lineage-gql"):
    command = command or typer.main.get_command(cli.build_app())
    spellings = [spelling for parameter in command.params for spelling in (*parameter.opts, *parameter.secondary_opts)]
    lines = [path, *(f"{path} {spelling}" for spelling in spellings if spelling.startswith("-"))]
    for name, subcommand in getattr(command, "commands", {}).items():
        lines += flags(subcommand, f"{path} {name}")
    return sorted(lines)


def python_parameters():
    """List the parameters of each public name. Those of `Settings` are the settings."""
    signatures = {name: inspect.signature(getattr(lineage_gql, name)) for name in lineage_gql.__all__}
    return sorted(f"{name}({parameter})" for name in signatures for parameter in signatures[name].parameters)


def client_methods():
    methods = {
        name: method for name, method in inspect.getmembers(AsyncClient, callable) if hasattr(lineage_gql.Client, name)
    }
    public = {name: inspect.signature(method) for name, method in methods.items() if not name.startswith("_")}
    return sorted(f"{name}({parameter})" for name in public for parameter in public[name].parameters)


def error_classes():
    kinds = [kind for _, kind in inspect.getmembers(errors, inspect.isclass) if issubclass(kind, errors.LineageError)]
    return sorted(f"{kind.__name__} {kind.code}" for kind in kinds)


def interface():
    return {
        "routes": routes(),
        "flags": flags(),
        "python": python_parameters(),
        "client": client_methods(),
        "errors": error_classes(),
    }
