#!/usr/bin/env python3
"""Takes the manual's pictures: scripts/screenshot.py PROGRAM FOLDER

Plays the demo, and a check of a flawed test receiver, in tmux, and has Chromium draw the cells
that tmux then holds. `make picture` runs it with an empty PostgreSQL database in DATABASE_URL.
Needs tmux, Chromium and DejaVu Sans Mono.
"""

import html
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLUMNS = 100
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 18
BACKGROUND, FOREGROUND = "#14171f", "#d5d9e2"
PALETTE = {31: "#f47067", 32: "#6bc46d", 33: "#e3b341", 35: "#d2a8ff", 36: "#56c8d8"}

PATIENCE_S = 120
RECEIVERS = Path(__file__).resolve().parent.parent / "interop/faults"

DEMO = "sursa-sim demo tour --seed 7"
# The fifth delivery is in its seventh wait, with the first four above it.
DEMO_MOMENT = r"7/10.*retry in 1\dh"

CHECK = "sursa-sim check --only dependency/cut"
# The receiver marks an event as seen in one statement, and does its work in the next.
PROJECT = f"""
exec: node {shlex.quote(str(RECEIVERS / "node/main.js"))}
env: {{KIND: seen-apart}}
dependency: [DATABASE_URL]
handled: cmd:psql -X "$DATABASE_URL" -Atc "select * from effects"
settle: 5s
seed: 7
"""


def capture(command: str, moment: str, rows: int, folder: Path) -> str:
    """Returns the screen, with its colours, once it matches moment."""
    socket = Path(tempfile.mkdtemp(dir=folder)) / "tmux"

    def tmux(*args: str) -> str:
        command = ["tmux", "-u", "-f", os.devnull, "-S", str(socket), *args]
        env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", env=env).stdout

    # cat keeps the screen there when the command has ended.
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(rows), "-c", str(folder), "sh", "-c", f"{command}; cat")
    try:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            screen = tmux("capture-pane", "-p", "-e")
            if re.search(moment, screen, re.DOTALL):
                return screen
            time.sleep(0.05)
        sys.exit(f"{command} never showed {moment}")
    finally:
        tmux("kill-server")


def page(screen: str) -> str:
    """Returns the screen as HTML, a box for each cell, so that no font can bend a column."""
    cells: list[str] = []
    effects: set[int] = set()
    colour = FOREGROUND
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, letter in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if letter:
                ink, paper = (BACKGROUND, colour) if 7 in effects else (colour, "none")
                cells.append(
                    f'<i style="left:{MARGIN + column * CELL_WIDTH}px;top:{MARGIN + row * CELL_HEIGHT}px;'
                    f"color:{ink};background:{paper};opacity:{0.55 if 2 in effects else 1};"
                    f'font-weight:{700 if 1 in effects else 400}">{html.escape(letter)}</i>'
                )
                column += 1
                continue
            for code in (int(part or 0) for part in codes.split(";")):
                effects = effects | {code} if code else set()
                colour = FOREGROUND if code in (0, 39) else PALETTE.get(code, colour)
    return (
        f'<!doctype html><meta charset="utf-8"><style>body{{margin:0;background:{BACKGROUND}}}'
        f"i{{position:absolute;width:{CELL_WIDTH}px;height:{CELL_HEIGHT}px;white-space:pre;"
        f'font:15px/{CELL_HEIGHT}px "DejaVu Sans Mono",monospace}}</style>{"".join(cells)}'
    )


def photograph(screen: str, picture: Path, folder: Path) -> None:
    source = folder / "screen.html"
    source.write_text(page(screen), encoding="utf-8")
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(screen.splitlines()) * CELL_HEIGHT + 2 * MARGIN
    # Chromium's sandbox refuses to run as root, as in a container.
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    subprocess.run(
        [
            os.environ.get("CHROMIUM", "chromium"), "--headless", *sandbox, f"--user-data-dir={folder / 'profile'}",
            "--hide-scrollbars", "--force-device-scale-factor=2", f"--window-size={width},{height}",
            f"--screenshot={picture}", source.as_uri(),
        ],
        check=True, stderr=subprocess.DEVNULL,
    )


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    program, pictures = (Path(arg).resolve() for arg in sys.argv[1:])
    os.environ["PATH"] = f"{program.parent}:{os.environ['PATH']}"
    subprocess.run(["psql", "-Xq", os.environ["DATABASE_URL"], "-f", RECEIVERS / "schema.sql"], check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        photograph(capture(DEMO, DEMO_MOMENT, 26, folder), pictures / "ui.png", folder)

        (folder / "sursa-sim.yaml").write_text(PROJECT, encoding="utf-8")
        screen = capture(CHECK, r"FAILED", 100, folder)
        finding = re.search(r"^\S*FAIL\S* \S*dependency/cut.*?Repeat[^\n]*", screen, re.DOTALL | re.MULTILINE)
        if not finding:
            sys.exit(f"the check gave no such finding:\n{screen}")
        photograph(finding[0], pictures / "finding.png", folder)


if __name__ == "__main__":
    main()
