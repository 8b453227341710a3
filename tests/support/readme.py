"""The examples that the manual shows with their output."""

import re

from tests.support.processes import ROOT, command

_DEMO_URL = "http://127.0.0.1:8086"


def console_example(page):
    """Return the commands of a page's first session, and a pattern for what they print. `...` stands for some lines."""
    lines = (ROOT / page).read_text().partition("```console\n")[2].partition("```")[0].splitlines(keepends=True)
    shown = "".join(line for line in lines if not line.startswith("$ "))
    pattern = re.compile(".*".join(map(re.escape, shown.split("...\n"))), re.DOTALL)
    return [line[2:].strip() for line in lines if line.startswith("$ ")], pattern


def assert_story_runs(program, demo, folder, env=None):
    """Run the README's first example as it is written, against a server of the demo."""
    commands, pattern = console_example("README.md")
    script = " && ".join(commands).replace("lineage-gql", program).replace(_DEMO_URL, demo.url)
    done = command(script, cwd=folder, program=["sh", "-c"], env=env)
    assert (done.returncode, bool(pattern.fullmatch(done.stdout))) == (1, True), done.stdout + done.stderr
