"""Lay pages out in headless Chromium, and list what overlaps, is cut off or is empty."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import unquote

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
WIDTHS = (1280, 375)


def open_in_chromium(page, *flags):
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *FLAGS, *as_root, f"--user-data-dir={profile}", *flags, page.resolve().as_uri()]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=180).stdout


def layout_faults(pages, scratch):
    """Each page is copied into a frame of each width, since a headless window cannot be as narrow as a phone."""
    frames = [
        f'<iframe title="{page.parent.name} at {width}" width="{width}" height="800" '
        f'srcdoc="{html.escape(page.read_text(encoding="utf-8"))}"></iframe>'
        for page in pages
        for width in WIDTHS
    ]
    script = Path(__file__).with_name("layout.js").read_text(encoding="utf-8")
    harness = scratch / "harness.html"
    harness.write_text(f'<meta charset="utf-8"><script>{script}</script><body>{"".join(frames)}', encoding="utf-8")
    measured = re.search(r"<body>FAULTS(\S*)END", open_in_chromium(harness, "--dump-dom", "--hide-scrollbars"))
    return json.loads(unquote(measured[1]))
