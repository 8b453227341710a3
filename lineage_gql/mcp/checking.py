"""Running a check for a model. It is the very command that CI runs, in a process of its own with its own limits."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lineage_gql.client import Where
from lineage_gql.errors import BadInput
from lineage_gql.settings import Settings

_RESULTS = {0: "PASSES", 1: "FAILS", 2: "NOT_JUDGED"}
_SHOWN = ("headline", "refusals", "unjudged", "changes", "flows", "assets", "tests", "warnings", "rebuildCommand")
_LEFT_OUT = ("changes", "changeCount", "accepted", "countsAs", "through", "dashboards", "displayName", "uniqueId")


async def run_check(where: Where, kind: str, path: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` are the command's, by name. A list is repeated."""
    given = [
        (name, value)
        for name, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    flags = [f"--{name}={value}" for name, value in [*given, ("account", where.account)] if value is not None]
    # Not as arguments, which any user of the machine can read.
    database = Settings.from_environment(database=where.database).database
    place = {"LINEAGE_GQL_URL": where.server_url() or "", "LINEAGE_GQL_DATABASE": database}
    command = ["-m", "lineage_gql", "check", kind, "--format=json", "--fail-on=breaking", *flags, "--", str(path)]
    process = await asyncio.create_subprocess_exec(
        sys.executable, *command, env=os.environ | place, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
    )
    try:
        printed, errors = await process.communicate()
    finally:
        if process.returncode is None:  # the model has given up
            process.kill()
    if not printed:
        raise BadInput(errors.decode(errors="replace").strip().removeprefix("lineage-gql: "))
    verdict = json.loads(printed)
    counts = {name: value for name, value in verdict.items() if name.endswith("Count")}
    shown = {name: _briefly(verdict[name]) for name in _SHOWN}
    return {"result": _RESULTS[process.returncode or 0], **counts, **shown}


def _briefly(found: Any) -> Any:
    if not isinstance(found, list):
        return found
    return [{k: v for k, v in one.items() if k not in _LEFT_OUT} if isinstance(one, dict) else one for one in found]
