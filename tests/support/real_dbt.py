"""dbt itself, which lives in an environment of its own."""

import os
import shutil
import subprocess
from pathlib import Path

PATH_VARIABLE = "LINEAGE_GQL_TEST_DBT"
_INSTALLED_BY_MAKE = Path(__file__).parents[2] / ".venv-dbt/bin/dbt"


def find_dbt():
    return os.environ.get(PATH_VARIABLE) or shutil.which(_INSTALLED_BY_MAKE)


def run(project, *arguments, may_fail=False):
    environment = {**os.environ, "DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "PYTHONPATH": ""}
    command = [find_dbt(), "--quiet", *arguments]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, check=False)
    # dbt exits with 1 when a model or a test fails, and with 2 when it could not run at all.
    assert done.returncode == 0 or (may_fail and done.returncode == 1), done.stdout + done.stderr
