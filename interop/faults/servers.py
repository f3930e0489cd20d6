"""Throw-away PostgreSQL, Redis and MariaDB servers on loopback.

As a command, it runs the command that follows with empty databases in DATABASE_URL and REDIS_URL.
With none, it prints those variables, for a database with the test receivers' tables, and waits for Ctrl-C.
"""

import os
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCHEMA = Path(__file__).with_name("schema.sql")
DATABASES = 1000


@dataclass
class Servers:
    postgres_port: int
    redis_port: int
    mariadb_port: int
    password: str
    certificate: Path

    def postgres_url(self, database: str, tls: bool = False) -> str:
        mode = f"verify-full&sslrootcert={self.certificate}" if tls else "disable"
        return f"postgres://sursa:{self.password}@127.0.0.1:{self.postgres_port}/{database}?sslmode={mode}"

    def redis_url(self, number: int) -> str:
        return f"redis://:{self.password}@127.0.0.1:{self.redis_port}/{number}"

    def create_database(self, number: int, tls: bool = False) -> dict[str, str]:
        """Returns the variables that name a new database on each server."""
        url = self.postgres_url(f"receiver{number}", tls)
        run("psql", "-X", self.postgres_url("postgres"), "-c", f"create database receiver{number}")
        run("psql", "-X", url, "-v", "ON_ERROR_STOP=1", "-f", SCHEMA)
        return {"DATABASE_URL": url, "REDIS_URL": self.redis_url(number)}

    def create_mariadb_database(self, number: int) -> dict[str, str]:
        """Returns a new database's URL, and the variables from which the program mariadb takes its login."""
        client = {"MYSQL_HOST": "127.0.0.1", "MYSQL_TCP_PORT": str(self.mariadb_port), "MYSQL_PWD": self.password}
        name = f"receiver{number}"
        run("mariadb", "--no-defaults", "-usursa", "-e", f"create database {name} charset utf8mb4", env=os.environ | client)
        return client | {"DATABASE_URL": f"mysql://sursa:{self.password}@127.0.0.1:{self.mariadb_port}/{name}", "DATABASE": name}


def run(*command: str | Path, **options: Any) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stdout}")


@contextmanager
def kept_port() -> Iterator[int]:
    """Linux gives a bound port to nobody by chance. Since we never listen, a server that asks for it can have it."""
    with socket.socket() as keeper:
        keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        keeper.bind(("127.0.0.1", 0))
        yield keeper.getsockname()[1]


def postgres_programs() -> Path:
    """Debian keeps the server's programs off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found or not shutil.which("redis-server"):
        sys.exit("install Debian's postgresql and redis-server")
    return found[-1].parent


@contextmanager
def running(command: list[str], ready: list[str], log: Path, stop: str = "INT", **options: Any) -> Iterator[None]:
    """Keeps a server up, from the moment that the command `ready` succeeds. On SIGTERM, PostgreSQL would wait for its clients."""
    # In a session of its own, Ctrl-C does not stop it under its clients. If we are killed, so is it.
    with log.open("w") as output:
        server = subprocess.Popen(
            ["setpriv", "--pdeathsig", stop, *command], stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + 60
        while subprocess.run(ready, capture_output=True).returncode != 0:
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield
    finally:
        server.send_signal(signal.Signals["SIG" + stop])
        server.wait()


@contextmanager
def start(mariadb: bool = False) -> Iterator[Servers]:
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    programs = postgres_programs()
    # Debian's psql on the PATH is a Perl script, which triples the cost of each reading of a source.
    os.environ["PATH"] = f"{programs}:{os.environ['PATH']}"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sursa-faults-")))
        owner: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "postgres")
            owner |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        postgres_port, redis_port, mariadb_port = (stack.enter_context(kept_port()) for _ in range(3))
        servers = Servers(postgres_port, redis_port, mariadb_port, secrets.token_hex(12), folder / "data/server.crt")

        (folder / "password").write_text(servers.password)
        run(programs / "initdb", "data", "--no-sync", "--encoding=UTF8", "--locale=C", "--auth=scram-sha-256",
            "--username=sursa", "--pwfile=password", **owner)
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
            "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
            "-keyout", "data/server.key", "-out", servers.certificate, **owner)

        port = str(servers.postgres_port)
        postgres = [str(programs / "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "--ssl=on", "--fsync=off"]
        postgres.append("--max_connections=1000")
        ready = [str(programs / "pg_isready"), "-h", "127.0.0.1", "-p", port]
        stack.enter_context(running(postgres, ready, folder / "postgres.log", **owner))

        port = str(servers.redis_port)
        (folder / "redis.conf").write_text(
            f'bind 127.0.0.1\nport {port}\nsave ""\ndatabases {DATABASES}\nrequirepass {servers.password}\n'
        )
        ready = ["redis-cli", "-h", "127.0.0.1", "-p", port, "ping"]
        stack.enter_context(running(["redis-server", "redis.conf"], ready, folder / "redis.log", **owner))

        if mariadb:
            port = str(servers.mariadb_port)
            options = ["--no-defaults", f"--datadir={folder}/mariadb", "--innodb-log-file-size=8M", "--skip-name-resolve"]
            run("mariadb-install-db", *options, "--skip-test-db", **owner)
            (folder / "user.sql").write_text(f"grant all on *.* to sursa@'127.0.0.1' identified by '{servers.password}';\n")
            server = ["/usr/sbin/mariadbd", *options, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/mariadb.sock"]
            server += [f"--init-file={folder}/user.sql", "--innodb-flush-log-at-trx-commit=0"]
            ready = ["mariadb-admin", "--no-defaults", "-h", "127.0.0.1", "-P", port, "ping"]
            stack.enter_context(running(server, ready, folder / "mariadb.log", stop="KILL", **owner))
        yield servers


def main() -> int:
    with start() as servers:
        if sys.argv[1:]:
            empty = {"DATABASE_URL": servers.postgres_url("postgres"), "REDIS_URL": servers.redis_url(0)}
            return subprocess.run(sys.argv[1:], env=os.environ | empty).returncode
        variables = servers.create_database(0)
        variables["DATABASE_TLS_URL"] = servers.postgres_url("receiver0", tls=True)
        for name, url in variables.items():
            print(f"export {name}={shlex.quote(url)}", flush=True)
        signal.pause()
        return 0


if __name__ == "__main__":
    sys.exit(main())
