"""dbt itself, which lives in an environment of its own."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

PATH_VARIABLE = "LINEAGE_GQL_TEST_DBT"
_INSTALLED_BY_MAKE = Path(__file__).parents[2] / ".venv-dbt/bin/dbt"


def find_dbt():
    return os.environ.get(PATH_VARIABLE) or shutil.which(_INSTALLED_BY_MAKE)


def _environment():
    return {**os.environ, "DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "PYTHONPATH": ""}


def run(project, *arguments, may_fail=False):
    command = [find_dbt(), "--quiet", *arguments]
    done = subprocess.run(command, cwd=project, env=_environment(), capture_output=True, text=True, check=False)
    # dbt exits with 1 when a model or a test fails, and with 2 when it could not run at all.
    assert done.returncode == 0 or (may_fail and done.returncode == 1), done.stdout + done.stderr


@contextmanager
def kept_running(project):
    """Yield a function that runs a dbt command and returns each failure's message. dbt starts only once."""
    # -I keeps this folder's dbt.py from hiding dbt.
    command = [Path(find_dbt()).resolve().with_name("python"), "-I", Path(__file__).with_name("dbt_worker.py")]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=project, env=_environment(), stdin=pipe, stdout=pipe, text=True) as worker:

        def invoke(*arguments):
            print(json.dumps(arguments), file=worker.stdin, flush=True)
            return json.loads(worker.stdout.readline())

        yield invoke
