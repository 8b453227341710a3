"""A PostgreSQL to test on: the one that a variable names, else a throwaway."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

import asyncpg

URL_VARIABLE = "LINEAGE_GQL_TEST_POSTGRES_URL"
POOLER_VARIABLE = "LINEAGE_GQL_TEST_THROUGH_PGBOUNCER"
_INSTALLED = ["usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin"]


def find_binaries():
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    found = [path.parent for pattern in _INSTALLED for path in Path("/").glob(f"{pattern}/initdb")]
    return max(found, default=None)


def is_available():
    return bool(os.environ.get(URL_VARIABLE) or find_binaries())


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def run_apart(coroutine):
    """On a loop of its own, since the caller's thread may be running one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def run_sql(url, sql):
    async def run():
        connection = await asyncpg.connect(url, statement_cache_size=0)
        try:
            return [tuple(row) for row in await connection.fetch(sql)]
        finally:
            await connection.close()

    return run_apart(run())


class Throwaway:
    """A server in a temporary folder. PostgreSQL will not run as root, so for root it runs as nobody."""

    def __init__(self, *settings):
        self.folder = Path(tempfile.mkdtemp(prefix="lineage-gql-pg-"))
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._settings = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", *settings]
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        options = " ".join(f"-c {setting}" for setting in self._settings)
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", mode)

    def _run(self, program, *arguments):
        command = [find_binaries() / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, user=self._user, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def pgbouncer(url, sessions=20):
    """Yield the URL of the same database through a pooler in transaction mode, which hands its sessions round."""
    server, port = urlsplit(url), free_port()
    with tempfile.TemporaryDirectory(prefix="lineage-gql-pgbouncer-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        password = f"password='{unquote(server.password)}'" if server.password else ""
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={server.hostname} port={server.port or 5432} user={server.username} {password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {sessions}\nserver_round_robin = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([find_pgbouncer(), "-q", "pgbouncer.ini"], cwd=folder, user=user) as process:
            try:
                while not _is_listening(port):
                    assert process.poll() is None, "pgbouncer did not start"
                    time.sleep(0.02)
                yield server._replace(netloc=f"{server.username}@127.0.0.1:{port}").geturl()
            finally:
                process.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Databases:
    def __init__(self, url, pooler_url=None):
        self.url = url
        self._url_for_tests = pooler_url or url

    @contextmanager
    def new_database(self, template=None):
        name = f"lineage_test_{uuid.uuid4().hex}"
        run_sql(self.url, f"CREATE DATABASE {name} TEMPLATE {template or 'DEFAULT'}")
        try:
            yield urlsplit(self._url_for_tests)._replace(path=f"/{name}").geturl()
        finally:
            run_sql(self.url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def shared_server():
    with ExitStack() as stack:
        url = os.environ.get(URL_VARIABLE) or stack.enter_context(Throwaway("fsync=off")).url
        yield Databases(url, stack.enter_context(pgbouncer(url)) if os.environ.get(POOLER_VARIABLE) else None)
