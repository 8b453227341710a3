"""The real command, in processes of its own."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx

from tests.support.api import Api
from tests.support.forking import ForkedCommand

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "lineage_gql"]


def command(*arguments, env=None, cwd=None, program=COMMAND, timeout=120):
    environment = {**os.environ, **(env or {})}
    return subprocess.run(
        [*program, *map(str, arguments)], env=environment, cwd=cwd, capture_output=True, text=True, timeout=timeout
    )


def succeed(*arguments, **options):
    done = command(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def create_key(database, role, *flags):
    return json.loads(succeed("keys", "create", "--role", role, "--database", database, "--json", *flags))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


class Server:
    def __init__(self, folder, *flags, env=None, program=COMMAND, port=0, forked=False):
        self._log = folder / f"serve-{time.monotonic_ns()}.log"
        arguments, environment = ["serve", "--port", str(port), *map(str, flags)], {**os.environ, **(env or {})}
        with self._log.open("w") as log:
            if forked:
                self.process = ForkedCommand(arguments, folder, environment, self._log)
            else:
                self.process = subprocess.Popen(
                    [*program, *arguments], cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT
                )

    @property
    def output(self):
        return self._log.read_text()

    def __enter__(self):
        try:
            self.url = wait_until(self._announced_url)
            self.api = Api(httpx.Client(base_url=self.url, timeout=120, trust_env=False))
            self.api.http.get("/healthz").raise_for_status()
        except BaseException:
            self.process.kill()
            raise
        return self

    def _announced_url(self):
        assert self.process.poll() is None, self.output
        found = re.search(r"(http://\S+)/graphql", self.output)
        return found and found[1]

    def __exit__(self, *_):
        self.api.http.close()
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
