"""A throwaway MariaDB on loopback."""

import getpass
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from typing import NamedTuple

import pymysql

from tests.support.postgres import free_port
from tests.support.processes import wait_until


def _program():
    return shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")


def is_available():
    return bool(_program() and shutil.which("mariadb-install-db"))


class MariaDb(NamedTuple):
    port: int

    def run(self, *statements):
        with closing(pymysql.connect(host="127.0.0.1", port=self.port, user="root", autocommit=True)) as connection:
            for statement in statements:
                connection.cursor().execute(statement)

    def answers(self):
        try:
            self.run()
        except pymysql.OperationalError:
            return False
        return True


@contextmanager
def throwaway():
    with tempfile.TemporaryDirectory() as folder:
        server, place = MariaDb(free_port()), ["--no-defaults", f"--datadir={folder}/data"]
        install = ["mariadb-install-db", *place, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(install, check=True, capture_output=True)
        address = [f"--port={server.port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
        command = [_program(), *place, *address, f"--user={getpass.getuser()}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                wait_until(server.answers)
                yield server
            finally:
                process.kill()
