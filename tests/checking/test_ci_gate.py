"""The example workflow's own shell steps, with the real `lineage-gql` and git, and stand-ins for dbt and GitHub."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.processes import ROOT, command, succeed
from tests.support.projects import Shop

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("jq"), reason="needs jq, for gh's --jq")]

WORKFLOW = yaml.safe_load((ROOT / "examples/ci_gate.yml").read_text())
JOB = WORKFLOW["jobs"]["gate"]
STEPS = {step["name"]: step for step in JOB["steps"] if "run" in step}
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]  # what GitHub makes of `shell: bash`
SHELLS = {"bash": BASH, "python": [sys.executable, "-c"]}

# Each commit holds its compiled manifest, so compiling is copying.
DBT = """#!/bin/sh
[ "$1" = deps ] || { mkdir -p target && cp compiled/manifest.json target; }
"""
GH = f"""#!{sys.executable}
import argparse, json, os, pathlib, re, subprocess
parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["api"])
parser.add_argument("path")
for name in ("--method", "--field", "--jq"):
    parser.add_argument(name)
for name in ("--paginate", "--silent"):
    parser.add_argument(name, action="store_true")
asked = parser.parse_args()
store = pathlib.Path(os.environ["COMMENTS"])
comments = json.loads(store.read_text())
body = asked.field and pathlib.Path(asked.field.removeprefix("body=@")).read_text()
if asked.method == "PATCH":
    comments[int(re.fullmatch(r"repos/acme/shop/issues/comments/(.+)", asked.path)[1])]["body"] = body
else:
    assert asked.path == "repos/acme/shop/issues/12/comments"
    if asked.method == "POST":
        comments.append(dict(id=len(comments), user=dict(login="github-actions[bot]"), body=body))
    else:
        pages = [[comment] for comment in comments]
        for page in pages if asked.paginate else pages[:1]:
            subprocess.run(["jq", "-r", asked.jq], input=json.dumps(page), text=True, check=True)
store.write_text(json.dumps(comments))
"""
OTHERS = [
    {"id": 0, "user": {"login": "github-actions[bot]"}, "body": "Coverage is up."},
    {"id": 1, "user": {"login": "ann"}, "body": STEPS["comment"]["env"]["MARKER"]},
]


class PullRequest:
    def __init__(self, folder):
        self._folder = folder
        self._pushes = 0
        self._comments = folder / "comments.json"
        self._comments.write_text(json.dumps(OTHERS))
        (folder / "bin").mkdir()
        for name, script in {"dbt": DBT, "gh": GH}.items():
            (folder / "bin" / name).write_text(script)
            (folder / "bin" / name).chmod(0o755)

    def push(self, head, server="", description=None, is_trusted=True):
        """Run the workflow on a project, or on None for one that does not compile. Return the steps that fail."""
        self._pushes += 1
        temporary = self._folder / f"run {self._pushes}"
        checkout = self._check_out(head, temporary / "checkout")
        (temporary / "event.json").write_text(json.dumps({"pull_request": {"body": description}}))
        self.summary = temporary / "summary.md"
        environment = {
            **JOB["env"],
            "PATH": os.pathsep.join([str(self._folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "SERVER": server,
            "TRUSTED": json.dumps(is_trusted),
            "GITHUB_EVENT_PATH": str(temporary / "event.json"),
            "RUNNER_TEMP": str(temporary),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "GITHUB_REPOSITORY": "acme/shop",
            "COMMENTS": str(self._comments),
        }
        expressions = {"${{ github.event.pull_request.number }}": "12"}  # any other is empty
        failed = []
        for name, step in STEPS.items():
            if name == "install" or ("env.TRUSTED == 'true'" in step.get("if", "") and not is_trusted):
                continue
            if not failed or "!cancelled()" in step.get("if", ""):
                own = {key: expressions.get(v, "") if "${{" in v else v for key, v in step.get("env", {}).items()}
                if command(
                    step["run"], program=SHELLS[step.get("shell", "bash")], cwd=checkout, env=environment | own
                ).returncode:
                    failed.append(name)
        return failed

    def _check_out(self, head, checkout):
        def git(*arguments):
            succeed("-c", "user.name=t", "-c", "user.email=t@example.com", *arguments, program=["git"], cwd=checkout)

        Shop().save(checkout)
        git("init")
        for project in (Shop(), head):
            if project:
                project.write(checkout / "compiled")
            else:
                shutil.rmtree(checkout / "compiled")
            git("add", ".")
            git("commit", "--allow-empty", "-m", "edit")
        return checkout

    def comment(self):
        *others, ours = json.loads(self._comments.read_text())
        assert others == OTHERS
        return ours["body"]


def renamed():
    return Shop().replace("stg_orders", "status,", "status as state,")


def _serving_the_base(serve, folder):
    url = serve().url
    succeed("import", "dbt", Shop().write(folder / "deployed"), "--url", url)
    return url


def test_steps_stop_at_a_failure_and_no_expression_is_pasted_into_one():
    assert WORKFLOW["defaults"]["run"]["shell"] == "bash"
    assert [name for name, step in STEPS.items() if "${{" in step["run"] or "continue-on-error" in step] == []


def test_one_comment_follows_the_pull_request(tmp_path):
    pull = PullRequest(tmp_path)
    assert (pull.push(renamed()), "This change breaks" in pull.comment()) == (["check"], True)
    assert (pull.push(Shop()), "No change found" in pull.comment()) == ([], True)
    assert (pull.push(None), "did not finish" in pull.comment()) == (["compile"], True)


def test_against_a_server(tmp_path, serve):
    pull, url = PullRequest(tmp_path), _serving_the_base(serve, tmp_path)
    assert (pull.push(renamed(), url), "1 change: 1 breaking" in pull.comment()) == (["check"], True)
    assert (pull.push(Shop(), f"{url}/elsewhere"), "did not finish" in pull.comment()) == (["check"], True)


def test_the_printed_line_accepts_the_break_once_it_has_a_reason(tmp_path):
    pull = PullRequest(tmp_path)
    assert "edited" in WORKFLOW[True]["pull_request"]["types"]  # YAML reads `on` as true
    assert pull.push(renamed()) == ["check"]
    [line] = re.findall("lineage-accept: .*", pull.comment())
    assert pull.push(renamed(), description=line) == ["check"]
    assert pull.push(renamed(), description=f"Tidy up.\r\n\r\n{line.replace('...', 'it is retired')}\r\n") == []
    assert ("has been accepted" in pull.comment(), "`fct_orders` (table)" in pull.comment()) == (True, True)


def test_a_description_is_never_run_and_is_never_an_option(tmp_path):
    pull, trace = PullRequest(tmp_path), tmp_path / "ran"
    names = [f"$(touch {trace})", f"`touch {trace}`", f"'; touch {trace}; '", "--help", "x --fail-on possible", "*"]
    assert pull.push(renamed(), description="\n".join(f"lineage-accept: {name} because x" for name in names)) == [
        "check"
    ]
    assert (trace.exists(), pull.comment().count("matches no change")) == (False, len(names))


@pytest.mark.parametrize(
    ("description", "names"),
    [
        ("lineage-accept: a.b because x\r\nlineage-accept: c because y because z\r", ["a.b", "c"]),
        ("  - Lineage-Accept:\u00a0`a b`  because déjà vu", ["`a b`"]),
        ("```text\nlineage-accept: a because x\n```", ["a"]),
        ("<!-- a hint -->\nlineage-accept: a because 1 < 2\n<!-- another -->", ["a"]),
        ("lineage-accept: a\nlineage-accept: b because\nlineage-accept: because x\nlineage-accept: c because ...", []),
        ("<!--\nlineage-accept: a because x\n-->\n<!--\nlineage-accept: b because x", []),
        ("lineage-accept: a because <!-- say why -->", []),
        ("<details>\nlineage-accept: a because x\n</details><a title='\nlineage-accept: b because x\n'>", []),
        ("> lineage-accept: a because x\nnot lineage-accept: b because x", []),
        ("lineage-accept: a\x00b because x\nlineage-accept: \ud800 because x", []),
    ],
)
def test_only_a_visible_line_with_a_reason_accepts(tmp_path, description, names):
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": {"body": description}}))
    environment = {"GITHUB_EVENT_PATH": str(tmp_path / "event.json"), "RUNNER_TEMP": str(tmp_path)}
    succeed(STEPS["read acceptances"]["run"], program=SHELLS["python"], env=environment)
    assert (tmp_path / "accepted").read_text().splitlines() == [f"--accept={name}" for name in names]


def test_a_fork_or_dependabot_needs_no_variable_secret_or_comment(tmp_path):
    assert ("env" in STEPS["install"], JOB["env"]["LINEAGE_GQL_SOURCE"][:4]) == (False, "git+")
    pull = PullRequest(tmp_path)
    assert pull.push(renamed(), server="http://127.0.0.1:1", is_trusted=False) == ["check"]
    assert re.search("the dbt project alone.*This change breaks", pull.summary.read_text(), re.DOTALL)
    assert json.loads((tmp_path / "comments.json").read_text()) == OTHERS
