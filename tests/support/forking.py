"""The command in a process forked from one that has imported the server, since imports are most of a start."""

import multiprocessing
import os
import sys

from lineage_gql.cli import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["lineage_gql.server.serving", "lineage_gql.cli"])


class ForkedCommand:
    """Run `lineage-gql` with these arguments, and offer the part of `subprocess.Popen` that the tests use."""

    def __init__(self, arguments, folder, environment, log):
        self._process = _FORKS.Process(target=_run, args=(arguments, folder, environment, log))
        self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.poll() is not None, f"the process still runs after {timeout} s"
        return self.poll()


def _run(arguments, folder, environment, log):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with log.open("a") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    sys.argv = ["lineage-gql", *arguments]
    main()
