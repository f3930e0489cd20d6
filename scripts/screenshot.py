#!/usr/bin/env python3
"""Photographs the terminal UI: scripts/screenshot.py PROGRAM PICTURE.png

Plays the demo in tmux up to a chosen moment, and has Chromium
draw the cells that tmux then holds. Needs tmux, Chromium and DejaVu Sans Mono.
"""

import html
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLUMNS, ROWS = 100, 26
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 18
BACKGROUND, FOREGROUND = "#14171f", "#d5d9e2"
PALETTE = {31: "#f47067", 32: "#6bc46d", 33: "#e3b341", 35: "#d2a8ff", 36: "#56c8d8"}

DEMO = ["demo", "tour", "--seed", "7"]
# The fifth delivery is in its seventh wait, with the first four above it.
MOMENT = re.compile(r"7/10.*retry in 1\dh", re.DOTALL)
PATIENCE_S = 60


def capture(program: Path, socket: Path) -> str:
    """Returns the screen at the chosen moment, with its colours."""

    def tmux(*args: str) -> str:
        command = ["tmux", "-u", "-f", os.devnull, "-S", str(socket), *args]
        env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", env=env).stdout

    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), str(program), *DEMO)
    try:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            screen = tmux("capture-pane", "-p", "-e")
            if MOMENT.search(screen):
                return screen
            time.sleep(0.05)
        sys.exit(f"the demo never showed {MOMENT.pattern}")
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
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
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
    program, picture = (Path(arg).resolve() for arg in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        photograph(capture(program, Path(name) / "tmux"), picture, Path(name))


if __name__ == "__main__":
    main()
