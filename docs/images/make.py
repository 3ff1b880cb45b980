"""Make the README's pictures again. It needs tmux, Chromium and the development packages."""

import io
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from PIL import Image
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

import expertshell
from expertshell.examples import locate_table

HERE = Path(__file__).parent
BASE, TYPED = "animals", ["hair", "claws", "why", "stripes", "yes", "how"]
COLUMNS, LINES = 96, 60
COLOURS = ["8792a2", "f08d85", "8fd19e", "f0c674", "8ab8f0", "c7a6f0", "7fd4d4", "e6e9ee"]
THEME = TerminalTheme((28, 36, 48), (230, 233, 238), [tuple(bytes.fromhex(x)) for x in COLOURS])
TERMINAL = """<meta charset="utf-8">
<body style="margin: 0; background: {background}; color: {foreground}">
<pre style="margin: 16px 20px; font: 14px/17px 'DejaVu Sans Mono', monospace">{code}</pre>"""


def consultation(folder):
    """The real shell's screen after these lines are typed, with its colours."""

    def tmux(*arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", folder / "tmux", *map(str, arguments)]
        return subprocess.check_output(command, encoding="utf-8", cwd=folder)

    def screen_after(earlier):
        for _ in range(60):
            time.sleep(1)
            if (screen := tmux("capture-pane", "-p", "-e")) != earlier and ">" in screen:
                return screen
        raise TimeoutError("the shell did not answer")

    shell = [
        "env",
        f"XDG_STATE_HOME={folder}",
        sys.executable,
        "-m",
        "expertshell",
        "consult",
        BASE,
    ]
    tmux("new-session", "-d", "-x", COLUMNS, "-y", LINES, shlex.join(shell))
    try:
        screen = screen_after("")
        for line in TYPED:
            tmux("send-keys", line, "Enter")
            screen = screen_after(screen)
    finally:
        tmux("kill-session")
    *lines, _ = screen.splitlines()  # the last is the bar at the foot of the window
    return f"$ expertshell consult {BASE}\n" + "\n".join(lines).rstrip()


def photograph(folder, name, html, width, height):
    page, shot = folder / "page.html", folder / "shot.png"
    page.write_text(html, "utf-8")
    options = ["--headless", "--no-sandbox", "--hide-scrollbars", f"--user-data-dir={folder}"]
    options += [f"--window-size={width},{height + 200}", f"--screenshot={shot}"]
    subprocess.run(["chromium", *options, page.as_uri()], check=True, capture_output=True)
    image = Image.open(shot).convert("RGB").crop((0, 0, width, height))
    image.quantize(256).save(HERE / name, optimize=True)


def main(folder):
    screen = consultation(folder)
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(screen))
    html = console.export_html(theme=THEME, code_format=TERMINAL, inline_styles=True)
    photograph(folder, "consultation.png", html, 860, 32 + 17 * len(screen.splitlines()))

    wines = pl.read_csv(locate_table("wine"))
    kb = expertshell.learn(pl.concat([wines[1::3], wines[2::3]]), "cultivar", "c45")
    page = kb.page(wines[::3], title="Which cultivar is this wine?")
    photograph(folder, "report.png", page, 1060, 1430)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
