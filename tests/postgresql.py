"""A throwaway PostgreSQL server on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.helpers import absent, free_port, program, wait_for

OWNER = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
PGBOUNCER = """
[databases]
* = host=127.0.0.1 port={upstream} user=matinee
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""


class Cluster:
    def __init__(self, programs, folder):
        self.programs, self.folder, self.port = programs, folder, free_port()

    def run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=OWNER, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self):
        # Only a power cut needs fsync, and recovery would spend minutes on every test's database.
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        self.run("pg_ctl", "start", "--log", self.folder / "log", "--options", options)

    def stop(self):
        self.run("pg_ctl", "stop", "--mode", "immediate")  # As a crash would.

    def url(self, name):
        return f"postgresql://matinee@127.0.0.1:{self.port}/{name}"

    def create(self, name=None, template="template1"):
        name = name or f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    @contextmanager
    def pooled(self, url):
        """Yield the URL of the same database behind PgBouncer, in transaction mode."""
        port, config, log = free_port(), self.folder / "pgbouncer.ini", self.folder / "pooler-log"
        config.write_text(PGBOUNCER.format(upstream=self.port, port=port))
        with log.open("w") as file:
            pooler = subprocess.Popen([program("pgbouncer"), config], user=OWNER, stderr=file)
        try:
            wait_for(lambda: "process up" in log.read_text())
            yield url.replace(f":{self.port}/", f":{port}/")
        finally:
            pooler.kill()
            pooler.wait()


@contextmanager
def started():
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    initdb = next(filter(None, found), None) or absent("PostgreSQL's initdb is not installed")
    with tempfile.TemporaryDirectory() as folder:
        if OWNER:
            shutil.chown(folder, OWNER)
        cluster = Cluster(Path(initdb).resolve().parent, Path(folder))
        cluster.run(
            "initdb", "--auth", "trust", "--username", "matinee", "--encoding", "UTF8", "--no-sync"
        )
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop()
