"""Runs check on the receivers of table.py, on real servers, and holds its results to that table."""

import argparse
import fnmatch
import os
import shlex
import sys
from pathlib import Path

from runner import Options, find_program, try_rows
from table import ROWS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="names of rows, or patterns such as 'python/*'")
    parser.add_argument("--status", choices=["pass", "warn", "fail"], help="only the rows that expect this")
    parser.add_argument("--focus", action="store_true", help="run each row on just the probes that concern it")
    parser.add_argument("--jobs", type=int, default=Options.jobs, help="how many rows run at once")
    parser.add_argument("--limit", type=int, default=Options.limit, help="the seconds after which a row is stopped")
    parser.add_argument("--command", type=shlex.split, default="check", help="in place of check, as in --command='run /tmp/a.yaml'")
    parser.add_argument("--flags", type=shlex.split, default="", help="more flags, as in --flags='--only dependency'")
    parser.add_argument("--show", action="store_true", help="show what the command prints, and judge only its exit code")
    parser.add_argument("--records", type=Path, help="a folder in which to keep each row's records")
    parser.add_argument("--verbose", action="store_true", help="show the findings of every row")
    given = vars(parser.parse_args())

    rows = []
    status = given.pop("status")
    for pattern in given.pop("rows"):
        matched = [row for row in ROWS if fnmatch.fnmatch(row.name, pattern) and status in (None, row.status)]
        if not matched:
            parser.error(f"no row of table.py matches {pattern}")
        rows += matched

    outcomes = try_rows(rows, Options(find_program(os.environ.get("SURSA_SIM", "sursa-sim")), **given))
    right = sum(outcome.right for outcome in outcomes)
    print(f"{right} of {len(rows)} rows are as the table says")
    return 0 if right == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
