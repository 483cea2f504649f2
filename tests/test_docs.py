"""The configs and commands in the docs work."""

import io
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer

from docs.generate import PAGE, reference
from stressbench.cli import build_app
from stressbench.config.document import parse
from stressbench.config.loading import load_config
from tests.wrists import wrist_signals, write_e4

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
PLACEHOLDER = re.compile(r"\b(RUN|CONFIG|MODEL|DATASET)\b")


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.M | re.S)
    return [text for language, text in found if language in languages]


def commands(page, *languages):
    lines = [line.removeprefix(".venv/bin/") for text in blocks(page, *languages) for line in text.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("stressbench ")]


def follow(page, cli):
    for command in commands(page, "sh"):
        finished = cli(*command)
        assert finished.status == 0, f"{command}: {finished.err}"


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run `make reference`"


@pytest.mark.parametrize("page", PAGES)
def test_links_configs_and_options_exist(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page].read_text(encoding="utf-8")):
        assert (PAGES[page].parent / target).exists(), target
    # The plug-ins' configs need the plug-ins, and have tests of their own.
    for text in blocks(page, "yaml") if page != "extending" else []:
        load_config({"dataset": "simulated", "models": ["knn"]} | parse(text, page).content)
    known = typer.main.get_command(build_app()).commands
    for name, *arguments in commands(page, "sh", "console", "text"):
        if not PLACEHOLDER.search(" ".join(arguments)):
            known[name].make_context(name, arguments)


@pytest.mark.slow
def test_tutorial_and_own_table(cli):
    Path("study.yaml").write_text(blocks("tutorial", "yaml")[0])
    follow("tutorial", cli)
    exec(blocks("tutorial", "python")[0], {})
    assert pd.read_csv("labelled.csv").eval("predicted == condition").mean() > 0.6
    follow("tables", cli)
    assert Path("results/windows/report.html").is_file()


@pytest.mark.slow
def test_example_configs_run(cli):
    assert cli("features", "demo", "--out", "windows.csv").status == 0
    for text in blocks("config", "yaml") + blocks("tables", "yaml"):
        Path("example.yaml").write_text(text)
        assert cli("run", "example.yaml", "--no-report").status == 0, text


@pytest.mark.slow
def test_own_recordings(cli):
    (sheet,) = blocks("recordings", "csv")
    Path("phases.csv").write_text(sheet)
    Path("lab.yaml").write_text(blocks("recordings", "yaml")[0])
    starts = pd.read_csv(io.StringIO(sheet), parse_dates=["start"]).groupby("subject")["start"].min()
    for seed, (subject, start) in enumerate(starts.dt.tz_localize("Europe/Amsterdam").items()):
        write_e4(Path("study", subject), wrist_signals(duration=1600, seed=seed), start.timestamp())
    follow("recordings", cli)
    assert Path("results/lab/tables/quality.md").is_file()
