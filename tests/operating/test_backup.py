import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

from tests.support.api import stored
from tests.support.processes import command, create_key, succeed


def test_a_live_file_is_backed_up_and_restored(serve, sqlite_path, tmp_path):
    key = create_key(sqlite_path, "writer")
    server = serve("--database", sqlite_path)
    api, copy = server.api.using(key), tmp_path / "backup.db"
    api.graph("A>before")
    with ThreadPoolExecutor(1) as thread:
        backing_up = thread.submit(succeed, "backup", copy, "--database", sqlite_path)
        for n in takewhile(lambda _: not backing_up.done(), range(10_000)):
            api.graph(f"A>left{n} A>right{n}")
    backing_up.result()
    api.graph("A>after")
    assert "never overwritten" in command("backup", sqlite_path, "--database", copy).stderr

    server.process.kill()
    server.process.wait()
    for part in tmp_path.glob("lineage.db*"):
        part.unlink()
    shutil.copy(copy, sqlite_path)
    restored = serve("--database", sqlite_path).api.using(key).downstream("A")
    assert ("before" in restored, "after" in restored, len(restored) % 2) == (True, False, 1)
    assert stored(sqlite_path, "PRAGMA integrity_check") == [("ok",)]


def test_postgres_is_pointed_to_pg_dump(tmp_path):
    assert "pg_dump" in command("backup", tmp_path / "copy", "--database", "postgresql://127.0.0.1:0/db").stderr
