"""Install the wheel, and from a git URL, outside the checkout; each must migrate and serve. Run as `make installs`."""

import re
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

from tests.support.processes import ROOT, Server

# What a page or a module loads: scripts, styles, images and imports.
LOADED = re.compile(r'(?:src|href)="(static/[^"]+)"|from "(\.[^"]+)"')


def check(name, source, scratch):
    folder = scratch / name
    # A copy of Python can be "busy" when it is run, if the other thread forked while it was being written.
    venv.create(folder / "venv", with_pip=True, symlinks=True)
    subprocess.run([folder / "venv/bin/pip", "install", "--quiet", source], cwd=folder, check=True)
    with Server(folder, "--demo", program=[folder / "venv/bin/lineage-gql"], env={"PYTHONPATH": ""}) as server:
        assert server.api.impact("raw.users", columns=["email"])["breakingCount"] == 2
        paths = ["/", "/graphql", "/openapi.json"]
        for path in paths:
            text = server.api.http.get(path).raise_for_status().text
            loaded = {urljoin(path, page or module) for page, module in LOADED.findall(text) if "/vendor/" not in path}
            paths += sorted(loaded - set(paths))
        assert {"dagre.esm.js", "graphiql.min.js"} <= {path.rpartition("/")[2] for path in paths}
    print(f"the {name} install migrated, and served the demo and {len(paths)} files")


with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor() as threads:
    scratch = Path(temporary)
    subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, ROOT], check=True, stdout=subprocess.DEVNULL)
    sources = {"wheel": next(scratch.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}
    list(threads.map(check, sources, sources.values(), [scratch] * 2))
