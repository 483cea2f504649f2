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

# Chrome comes first: Ubuntu 24.04 lets it have a sandbox, and denies one to a Chromium that was only unpacked.
CHROMIUM = next(filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None)
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
WIDTHS = (1280, 375)


def open_in_chromium(page, *flags):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *FLAGS, *as_root, f"--user-data-dir={profile}", *flags, page.resolve().as_uri()]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=180)
    assert done.returncode == 0, f"{CHROMIUM} could not open {page}:\n{done.stderr}"
    return done.stdout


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
