"""Runs check on the receivers of table.py, on real servers, and holds its results to that table."""

import argparse
import fnmatch
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import servers
from table import ROWS, Row

HERE = Path(__file__).resolve().parent
FAULT_TOPICS = {"dependency", "outbound", "crash"}

Result = dict[str, Any]


def findings_in(output: str) -> list[Result]:
    records = [json.loads(line) for line in output.splitlines()]
    return [r for r in records if r["kind"] == "result" and r["status"] in ("warn", "fail")]


def why(result: Result) -> str:
    problems = [f.get("problem", "") for f in result.get("findings", []) if f["status"] == result["status"]]
    return f"{problems[0] if problems else ''}: {result.get('cause', '')}"


def mistakes(row: Row, exit_code: int, findings: list[Result]) -> list[str]:
    """Says where a run differs from its row."""
    found = []
    wanted_code = 1 if row.status == "fail" else 0
    if exit_code != wanted_code:
        found.append(f"the exit code is {exit_code}, not {wanted_code}")

    expected: list[Result] = []
    for probe in row.probes:
        reports = [f for f in findings if f["id"] in probe.split("|") and f["status"] == row.status]
        if not reports:
            found.append(f"{probe} did not {row.status}")
        expected += reports
    if expected and not any(re.search(row.cause, why(f)) for f in expected):
        found.append(f"no cause matches /{row.cause}/")

    # A flaw that fails may show in the probes next to its own, but in no others.
    topics = FAULT_TOPICS | {probe.split("/")[0] for probe in row.probes}
    for finding in findings:
        topic = finding["id"].split("/")[0]
        is_neighbour = row.status == "fail" and topic in topics or topic in row.also or finding["id"] in row.also
        if finding not in expected and not is_neighbour:
            found.append(f"{finding['id']} is a false alarm")
    return found


class Runner:
    def __init__(self, started: servers.Servers, sim: str, options: argparse.Namespace) -> None:
        self.servers = started
        self.sim = sim
        self.options = options
        self.help = subprocess.run([sim, "check", "--help"], capture_output=True, text=True).stdout
        self.checks: list[subprocess.Popen[str]] = []
        self.stopped = False

    def try_row(self, number: int, row: Row) -> bool:
        with tempfile.TemporaryDirectory(prefix="sursa-row-") as folder:
            return self.try_row_in(Path(folder), number, row)

    def prepare(self, folder: Path, number: int, row: Row) -> dict[str, str]:
        """Makes a row's databases and tables, and returns its environment."""
        _, kind, flaw = (row.name + "/").split("/")[:3]
        env = {name: value for name, value in os.environ.items() if not name.startswith(("SURSA_", "CHAT_URL"))}
        env |= {"KIND": kind, "FLAW": flaw}
        if kind == "mariadb":
            env |= self.servers.create_mariadb_database(number)
        elif kind == "sqlite":
            env["DATABASE_URL"] = f"sqlite://{folder}/app.db"
        else:
            env |= self.servers.create_database(number, tls=flaw == "tls")
        servers.run("sh", "-c", row.program.setup, cwd=HERE, env=env)
        return env

    def try_row_in(self, folder: Path, number: int, row: Row) -> bool:
        env = self.prepare(folder, number, row)
        command = ["timeout", "--kill-after=10", str(self.options.limit), self.sim, *shlex.split(self.options.command)]
        command += ["--exec", row.program.web]
        for flag, value in zip(row.flags[::2], row.flags[1::2]):
            if flag != "--idempotent" or flag in self.help:  # an older build counts keys unasked
                command += [flag, value.format(worker=row.program.worker, folder=folder)]
        command += shlex.split(self.options.flags)
        if self.options.show:
            return subprocess.run(command, cwd=HERE, env=env).returncode == (row.status == "fail")

        began = time.monotonic()
        check = subprocess.Popen(
            [*command, "--json"], cwd=HERE, env=env,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        )
        self.checks.append(check)
        if self.stopped:
            check.terminate()
        output, messages = check.communicate()
        if self.stopped:
            return False
        if self.options.records:
            (self.options.records / (row.name.replace("/", "-") + ".jsonl")).write_text(output)

        findings = findings_in(output)
        wrong = mistakes(row, check.returncode, findings)
        if self.servers.password in output + messages:
            wrong.append("the servers' password was shown")
        lines = [f"{'WRONG' if wrong else 'ok':5} {row.name:34} {row.status}  {time.monotonic() - began:.1f} s", *wrong]
        if wrong or self.options.verbose:
            lines += [f"{f['status']} {f['id']}: {why(f)}" for f in findings]
        if wrong:
            lines += messages.splitlines()[-10:]
        print("\n      ".join(lines) + "\n", end="", flush=True)
        return not wrong

    def try_rows(self, rows: list[Row]) -> list[bool]:
        pool = ThreadPoolExecutor(self.options.jobs)
        try:
            return list(pool.map(self.try_row, range(len(rows)), rows))
        finally:
            # After Ctrl-C, each check ends its own receiver before the servers go.
            self.stopped = True
            for check in self.checks:
                check.terminate()
            pool.shutdown(cancel_futures=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="names of rows, or patterns such as 'python/*'")
    parser.add_argument("--status", choices=["pass", "warn", "fail"], help="only the rows that expect this")
    parser.add_argument("--jobs", type=int, default=3, help="how many rows run at once")
    parser.add_argument("--limit", type=int, default=900, help="the seconds after which a row is stopped")
    parser.add_argument("--command", default="check", help="what to run in place of check, as in --command='run /tmp/a.yaml'")
    parser.add_argument("--show", action="store_true", help="show what the command prints, and judge only its exit code")
    parser.add_argument("--flags", default="", help="more flags for check, as in --flags='--only dependency'")
    parser.add_argument("--records", type=Path, help="a folder in which to keep each row's records")
    parser.add_argument("--verbose", action="store_true", help="show the findings of every row")
    options = parser.parse_args()

    rows = []
    for pattern in options.rows:
        matched = [row for row in ROWS if fnmatch.fnmatch(row.name, pattern) and options.status in (None, row.status)]
        if not matched:
            parser.error(f"no row of table.py matches {pattern}")
        rows += matched
    sim = shutil.which(os.environ.get("SURSA_SIM", "sursa-sim"))
    if not sim:
        parser.error("set SURSA_SIM to the path of sursa-sim")
    if options.records:
        options.records.mkdir(parents=True, exist_ok=True)

    if any(row.name.startswith("go/") for row in rows):
        servers.run("go", "build", "-o", "receiver", ".", cwd=HERE / "go")

    with servers.start(mariadb=any("/mariadb" in row.name for row in rows)) as started:
        right = Runner(started, os.path.abspath(sim), options).try_rows(rows)
    print(f"{sum(right)} of {len(right)} rows are as the table says")
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
