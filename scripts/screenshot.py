#!/usr/bin/env python3
"""Takes the manual's pictures: scripts/screenshot.py PROGRAM FOLDER

Plays the demo in tmux, and has Chromium draw the cells that tmux then holds. Then checks a flawed
test receiver, and has Chromium draw the event's path from the HTML report. `make picture` runs it
with an empty PostgreSQL database in DATABASE_URL.
Needs tmux, Chromium, DejaVu Sans Mono and Node.js.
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

NODE_RECEIVER = f"node {shlex.quote(str(RECEIVERS / 'node/main.js'))}"
# The receiver does not look at the status of its call.
PROJECT = f"""
exec: {NODE_RECEIVER}
worker: ["{NODE_RECEIVER} worker"]
env: {{KIND: status-ignored}}
dependency: [DATABASE_URL]
outbound: [CHAT_URL]
idempotent: [CHAT_URL]
only: [dependency/slow, dependency/cut, dependency/error, outbound/down, crash/mid-work]
seed: 7
"""
REPORT_WIDTH = 1100
# This leaves only the first diagram that has a broken point, and notes its height in the title.
CROP = """<script>
const picture = document.querySelector(".picture.fail");
if (picture) {
  document.body.replaceChildren(picture);
  document.body.style.padding = "6px 12px";
  document.title = Math.ceil(document.documentElement.getBoundingClientRect().height);
}
</script>"""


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


def screen_page(screen: str) -> str:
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


def chromium(page: str, width: int, height: int, action: str, folder: Path) -> str:
    """Opens a page in a window of that size, and returns what the action prints."""
    source = folder / "page.html"
    source.write_text(page, encoding="utf-8")
    # Chromium's sandbox refuses to run as root, as in a container.
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    return subprocess.run(
        [
            os.environ.get("CHROMIUM", "chromium"), "--headless", *sandbox, f"--user-data-dir={folder / 'profile'}",
            "--hide-scrollbars", "--force-device-scale-factor=2", f"--window-size={width},{height}",
            action, source.as_uri(),
        ],
        check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8",
    ).stdout


def photograph_screen(screen: str, picture: Path, folder: Path) -> None:
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(screen.splitlines()) * CELL_HEIGHT + 2 * MARGIN
    chromium(screen_page(screen), width, height, f"--screenshot={picture}", folder)


def photograph_path(report: str, picture: Path, folder: Path) -> None:
    # The report forbids scripts, ours too.
    page = re.sub(r'<meta http-equiv="Content-Security-Policy".*?>', "", report) + CROP
    height = re.search(r"<title>(\d+)</title>", chromium(page, REPORT_WIDTH, 1000, "--dump-dom", folder))
    if not height:
        sys.exit("the report has no path with a broken point")
    chromium(page, REPORT_WIDTH, int(height[1]), f"--screenshot={picture}", folder)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    program, pictures = (Path(arg).resolve() for arg in sys.argv[1:])
    os.environ["PATH"] = f"{program.parent}:{os.environ['PATH']}"
    subprocess.run(["psql", "-Xq", os.environ["DATABASE_URL"], "-f", RECEIVERS / "schema.sql"], check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        photograph_screen(capture(DEMO, DEMO_MOMENT, 26, folder), pictures / "ui.png", folder)

        (folder / "sursa-sim.yaml").write_text(PROJECT, encoding="utf-8")
        subprocess.run([program, "check", "--html", "report.html"], cwd=folder)
        photograph_path((folder / "report.html").read_text(encoding="utf-8"), pictures / "path.png", folder)


if __name__ == "__main__":
    main()
