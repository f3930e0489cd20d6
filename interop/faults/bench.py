"""Times a whole check on the receivers of real libraries, beside an older build, and on stores that are full of old data."""

import argparse
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from statistics import geometric_mean

from runner import Options, Outcome, find_program, try_rows
from table import LIBRARIES, ROWS, Row

OLD_ROWS = """psql -Xq "$DATABASE_URL" -v ON_ERROR_STOP=1 -c "
    insert into inbox select 'evt_' || md5(n::text), '{}', 'done', now() - n * interval '1 s' from generate_series(1, 1000000) n;
    analyze" """
OLD_KEYS = """redis-cli -e -u "redis://default${REDIS_URL#redis://}" eval "
    for n = 1, 1000000 do redis.call('set', 'session:' .. n, n, 'ex', 86400) end" 0"""
FILLED = {
    "A million old rows in the inbox": ("node/inbox", OLD_ROWS),
    "A million old keys in Redis": ("node/bullmq", OLD_KEYS),
}
# Each queue, and its first twin. The slowest are first, so that they overlap with the rest.
COMPARED = [
    "node/pg-boss", "node/pg-boss/before-commit",
    "go/asynq", "go/asynq/one-attempt",
    "python/rq", "python/rq/one-attempt",
    "django/celery", "django/celery/before-commit",
    "node/graphile", "node/graphile/answers-early",
    "go/river", "go/river/commit-ignored",
    "node/bullmq", "node/bullmq/one-attempt",
]
STOPPED = 124  # the exit code of timeout


def measure(rows: list[Row], options: Options) -> list[Outcome]:
    with redirect_stdout(sys.stderr):
        return try_rows(rows, options)


def cell(row: Row, outcome: Outcome) -> str:
    if outcome.exit_code == STOPPED:
        return f"stopped at {outcome.seconds:.0f} s"
    return f"{outcome.seconds:.0f} s" + ("" if outcome.exit_code == row.exit_code else ", wrong")


def beside_older(sim: str, older: str) -> None:
    rows = [next(row for row in LIBRARIES if row.name == name) for name in COMPARED]
    before, after = (measure(rows, Options(build, jobs=7, limit=1300)) for build in (older, sim))  # the runs mostly wait
    ratios = [old.seconds / new.seconds for old, new in zip(before, after)]
    print("| A whole `check` of | Before | Now | Ratio |\n|---|--:|--:|--:|")
    for row, old, new, ratio in zip(rows, before, after, ratios):
        print(f"| `{row.name}` | {cell(row, old)} | {cell(row, new)} | {ratio:.1f} |")
    print(f"| Geometric mean | | | {geometric_mean(ratios):.1f} |\n")


def on_full_stores(sim: str) -> None:
    print("| A whole `check` with | Without | With | Ratio |\n|---|--:|--:|--:|")
    for title, (name, fill) in FILLED.items():
        row = next(row for row in ROWS if row.name == name)
        empty, full = measure([row, replace(row, setup=fill)], Options(sim, jobs=1))
        print(f"| {title} | {cell(row, empty)} | {cell(row, full)} | {full.seconds / empty.seconds:.2f} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sim", type=find_program, help="the build to measure")
    parser.add_argument("older", type=find_program, nargs="?", help="the build to compare it with; without one, full stores are measured")
    given = parser.parse_args()
    if given.older:
        beside_older(given.sim, given.older)
    else:
        on_full_stores(given.sim)


if __name__ == "__main__":
    main()
