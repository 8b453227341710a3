"""Install the wheel, and from a git URL, outside the checkout, bare and with the extras. Run as `make installs`."""

import re
import shlex
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote, urljoin

from tests.support.processes import ROOT, Server, command
from tests.support.readme import assert_story_runs

# What a page or a module loads: scripts, styles, images and imports.
LOADED = re.compile(r'(?:src|href)="(static/[^"]+)"|from "(\.[^"]+)"')
LOAD_DRIVER = "from lineage_gql.importers.warehouse.clouds import drivers; drivers.{}Driver.import_dbapi()"
DRIVERS = {"snowflake": "Snowflake", "bigquery": "BigQuery", "databricks": "Databricks"}
EXTRAS = ["mcp", *DRIVERS]
APART = {"PYTHONPATH": ""}


def check(folder, url, steps):
    """Install with each of some lists of extras in turn, into one new environment."""
    # A copy of Python can be "busy" when it is run, if the other thread forked while it was being written.
    venv.create(folder / "venv", with_pip=True, symlinks=True)
    programs = folder / "venv/bin"
    for extras in steps:
        wanted = f"lineage-gql[{','.join(extras)}] @ {url}" if extras else url
        subprocess.run([programs / "pip", "install", "--quiet", wanted], cwd=folder, check=True)
        with Server(folder, "--demo", program=[programs / "lineage-gql"], env=APART) as server:
            assert_story_runs(shlex.quote(str(programs / "lineage-gql")), server, folder, APART)
            assert_pages_load(server)
            for extra in EXTRAS:
                done = use(extra, programs, server)
                advises = f'pip install "lineage-gql[{extra}]"' in done.stderr
                assert done.returncode == 0 if extra in extras else advises, done.stderr
        print(f"{folder.name}, with {', '.join(extras) or 'no extra'}: the README's example runs", flush=True)


def assert_pages_load(server):
    paths = ["/", "/graphql", "/openapi.json"]
    for path in paths:
        text = server.api.http.get(path).raise_for_status().text
        loaded = {urljoin(path, page or module) for page, module in LOADED.findall(text) if "/vendor/" not in path}
        paths += sorted(loaded - set(paths))
    assert {"dagre.esm.js", "graphiql.min.js"} <= {path.rpartition("/")[2] for path in paths}


def use(extra, programs, server):
    """Start what needs the extra. A warehouse's driver is only loaded, since there is no warehouse to reach."""
    if extra == "mcp":
        line = f"{shlex.quote(str(programs / 'lineage-gql'))} mcp --url {server.url} < /dev/null"
        return command(line, program=["sh", "-c"], cwd=programs, env=APART)
    return command("-c", LOAD_DRIVER.format(DRIVERS[extra]), program=[programs / "python"], cwd=programs, env=APART)


def sources(scratch):
    subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, ROOT], check=True, stdout=subprocess.DEVNULL)
    return {"wheel": next(scratch.glob("*.whl")).as_uri(), "git": f"git+file://localhost{quote(str(ROOT))}"}


def main():
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor() as threads:
        scratch = Path(temporary)
        urls = sources(scratch)
        steps = [[[], EXTRAS[:2]], [[], EXTRAS[2:]]]  # they share the extras out, since those are slow to install
        list(threads.map(check, [scratch / name for name in urls], urls.values(), steps))


if __name__ == "__main__":
    main()
