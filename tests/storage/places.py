"""Folders and databases for one test each, filled and inspected without the code under test."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

MUTUALS = [sys.executable, "-m", "mutuals"]


class LocalPlace:
    def __init__(self, path):
        self.path = path
        self.url = str(path)

    def put(self, files):
        for name, data in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(data)

    def files(self):
        found = (file for file in self.path.rglob("*") if file.is_file())
        return {str(file.relative_to(self.path)): file.read_bytes() for file in found}


class HdfsPlace:
    def __init__(self, cluster, path):
        self.client, self.path, self.url = cluster.client(), path, cluster.url + path
        self.client.mkdirs(path)

    def put(self, files):
        def write(name):
            with self.client.create(f"{self.path}/{name}") as file:
                file.write(files[name])

        # Closing a file mostly waits half a second for the DataNode's report, so all wait together.
        with ThreadPoolExecutor(32) as pool:
            list(pool.map(write, files))

    def files(self):
        found = (status for status in self.client.list_status(self.path, True) if not status.isdir)
        return {s.path.removeprefix(f"{self.path}/"): self.client.read(s.path).read() for s in found}


class S3Place:
    def __init__(self, server, path):
        self.client, self.url = server.client(), server.url + path
        self.path = self.url.removeprefix("s3://")

    def put(self, files):
        for name, data in files.items():
            with self.client.open_output_stream(f"{self.path}/{name}", compression=None) as file:
                file.write(data)

    def files(self):
        from pyarrow.fs import FileSelector

        found = self.client.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=True))
        paths = (info.path for info in found if info.is_file)
        return {p.removeprefix(f"{self.path}/"): self.client.open_input_file(p).read() for p in paths}


class SqlitePlace:
    def __init__(self, path):
        self.path = path
        self.url = f"sqlite:///{path}"
        self.other_url = str(path)
        self.run("PRAGMA journal_mode = WAL")

    def run(self, statements):
        self._call("executescript", statements)

    def lines(self, query):
        return self._call("execute", query)

    @contextmanager
    def held(self, statements):
        """Another program is in the middle of `statements`, and is killed at the end."""
        script = (
            "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]).executescript(sys.argv[2]); input('!')"
        )
        command = [sys.executable, "-S", "-c", script, self.path, statements]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
            try:
                assert program.stdout.read(1) == b"!"
                yield
            finally:
                program.kill()

    def _call(self, method, sql):
        # In another process: two copies of SQLite in one process do not see each other's locks.
        script = (
            "import sqlite3, sys; db = sqlite3.connect(sys.argv[1])\n"
            f"for row in db.{method}(sys.argv[2]): print(*row, sep='|')\n"
            "db.close()"
        )
        command = [sys.executable, "-S", "-X", "utf8", "-c", script, self.path, sql]
        return subprocess.check_output(command, encoding="utf-8").splitlines()


class PostgresPlace:
    def __init__(self, server, name):
        server.sql(f"CREATE DATABASE {name}")
        self.server, self.name, self.url = server, name, server.url(name)
        self.other_url = self.url.replace("postgresql:", "postgres:") + "?application_name=other"

    def lines(self, statements):
        return self.server.sql(statements, self.name)

    run = lines
