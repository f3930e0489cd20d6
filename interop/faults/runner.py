"""Runs rows of table.py side by side, each on databases of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import servers
from table import HAND_MADE, REPEAT, Row

HERE = Path(__file__).resolve().parent
FAULT_TOPICS = {"dependency", "outbound", "crash"}
FOCUS = "dependency,outbound,crash,duplicate,order/race"  # of a correct receiver

Result = dict[str, Any]


@dataclass
class Options:
    """The --help of run.py describes them."""

    sim: str
    focus: bool = False
    jobs: int = 3
    limit: int = 900
    command: Sequence[str] = ("check",)
    flags: Sequence[str] = ()
    show: bool = False
    records: Path | None = None
    verbose: bool = False


@dataclass
class Outcome:
    right: bool
    exit_code: int
    seconds: float


def find_program(name: str) -> str:
    return os.path.abspath(shutil.which(name) or sys.exit(f"there is no program {name}: build sursa-sim, and give its path"))


def findings_in(output: str) -> list[Result]:
    records = [json.loads(line) for line in output.splitlines()]
    return [r for r in records if r["kind"] == "result" and r["status"] in ("warn", "fail")]


def why(result: Result) -> str:
    return f"{result['findings'][0].get('problem', '')}: {result.get('cause', '')}"


def mistakes(row: Row, exit_code: int, findings: list[Result]) -> list[str]:
    """Says where a run differs from its row."""
    found = []
    if exit_code != row.exit_code:
        found.append(f"the exit code is {exit_code}, not {row.exit_code}")

    expected: list[Result] = []
    for probe in row.probes:
        reports = [f for f in findings if f["id"] in probe.split("|") and f["status"] == row.status]
        if not reports:
            found.append(f"{probe} did not {row.status}")
        expected += reports
    if expected and not any(re.search(row.cause, why(f)) for f in expected):
        found.append(f"no cause matches /{row.cause}/")

    # A flaw that fails may show in the probes next to its own, but in no others.
    allowed = set(row.also)
    if row.status == "fail":
        allowed |= FAULT_TOPICS | {probe.split("/")[0] for probe in row.probes}
    for finding in findings:
        if finding not in expected and not allowed & {finding["id"], finding["id"].split("/")[0]}:
            found.append(f"{finding['id']} is a false alarm")
    return found


class Runner:
    def __init__(self, started: servers.Servers, options: Options) -> None:
        self.servers = started
        self.options = options
        self.help = subprocess.run([options.sim, "check", "--help"], capture_output=True, text=True).stdout
        self.checks: list[subprocess.Popen[str]] = []
        self.stopped = False

    def prepare(self, folder: str, number: int, row: Row) -> dict[str, str]:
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
        if row.setup:
            servers.run("sh", "-c", row.setup, cwd=HERE, env=env)
        return env

    def command(self, folder: str, row: Row) -> list[str]:
        command = ["timeout", "--kill-after=10", str(self.options.limit), self.options.sim, *self.options.command]
        command += ["--exec", row.program.web]
        for flag, value in zip(row.flags[::2], row.flags[1::2]):
            if flag != "--idempotent" or flag in self.help:  # an older build counts keys unasked
                command += [flag, value.format(worker=row.program.worker, folder=folder)]
        if self.options.focus:
            own = ",".join(row.probes).replace("|", ",")
            command += ["--only", FOCUS if own in ("", REPEAT) else own]  # that probe only reviews the others
            if row in HAND_MADE and row.status == "fail":
                command += ["--settle", "5s"]  # their leases and retries take a second
        return [*command, *self.options.flags]

    def try_row(self, number: int, row: Row) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="sursa-row-") as folder:
            env = self.prepare(folder, number, row)
            command = self.command(folder, row) + ([] if self.options.show else ["--json"])
            pipe = None if self.options.show else subprocess.PIPE
            began = time.monotonic()
            check = subprocess.Popen(command, cwd=HERE, env=env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True)
            self.checks.append(check)
            if self.stopped:
                check.terminate()
            output, messages = check.communicate()
            outcome = Outcome(check.returncode == row.exit_code, check.returncode, time.monotonic() - began)
        if not self.stopped and not self.options.show:
            outcome.right = self.report(row, outcome, output, messages)
        return outcome

    def report(self, row: Row, outcome: Outcome, output: str, messages: str) -> bool:
        if self.options.records:
            self.options.records.mkdir(parents=True, exist_ok=True)
            (self.options.records / (row.name.replace("/", "-") + ".jsonl")).write_text(output)
        findings = findings_in(output)
        wrong = mistakes(row, outcome.exit_code, findings)
        if self.servers.password in output + messages:
            wrong.append("the servers' password was shown")
        lines = [f"{'WRONG' if wrong else 'ok':5} {row.name:34} {row.status}  {outcome.seconds:.1f} s", *wrong]
        if wrong or self.options.verbose:
            lines += [f"{f['status']} {f['id']}: {why(f)}" for f in findings]
        if wrong:
            lines += messages.splitlines()[-10:]
        print("\n      ".join(lines) + "\n", end="", flush=True)
        return not wrong


def try_rows(rows: list[Row], options: Options) -> list[Outcome]:
    if any(row.name.startswith("go/") for row in rows):
        servers.run("go", "build", "-o", "receiver", ".", cwd=HERE / "go")
    with servers.start(mariadb=any("/mariadb" in row.name for row in rows)) as started:
        runner = Runner(started, options)
        pool = ThreadPoolExecutor(options.jobs)
        try:
            return list(pool.map(runner.try_row, range(len(rows)), rows))
        finally:
            # After Ctrl-C, each check ends its own receiver before the servers go.
            runner.stopped = True
            for check in runner.checks:
                check.terminate()
            pool.shutdown(cancel_futures=True)
