from pathlib import Path

import pytest
import yaml

import stressbench
from stressbench.api import reproduce as module
from stressbench.config.loading import bundled_configs, load_config
from stressbench.evaluation.reproduction import verdict
from tests.cohorts import make_cohort, score_of

NAN = float("nan")
PAGE = Path("results/reproduction.md")


def figure(value, model="knn", **keys):
    return {"model": model, "split": "paper", "metric": "accuracy", "value": value, **keys}


def write_config(name="study", **keys):
    """Each person keeps one label and stands far from the others: perfect by row, and no use on new people."""
    frame = make_cohort(subjects=12, rows_each=10, effect=0, individuality=50).drop(columns="time")
    frame["label"] = frame["subject"].isin(["s0", "s2", "s4", "s6", "s8", "s10"])
    frame.to_csv("windows.csv", index=False)
    config = {
        "dataset": {"path": "windows.csv", "target": "label", "subject": "subject"},
        "models": ["knn", "lda"],
        "splits": {"paper": {"type": "holdout", "by": "row"}, "new_people": {"type": "kfold", "folds": 3}},
        "published": [figure(0.995), figure(0.4)],
        "reproduction": {"paper": "Doe 2020", "margin": 0.3},
    }
    Path(f"{name}.yaml").write_text(yaml.safe_dump(config | keys))
    return Path(f"{name}.yaml")


@pytest.mark.parametrize(
    ("published", "ours", "low", "high", "stand_in", "expected"),
    [
        (0.9, 0.88, 0.86, 0.91, False, "reproduced"),
        (0.9, 0.85, 0.78, 0.91, False, "inconclusive"),
        (0.9, 0.17, 0.0, 0.95, False, "inconclusive"),
        (0.99, 1.0, 0.999, 1.0, False, "reproduced"),
        (0.9, 0.85, 0.81, 0.89, False, "not reproduced"),
        (0.95, 1.0, 0.99, 1.0, False, "not reproduced"),
        (0.9, 0.85, NAN, NAN, False, "inconclusive"),
        (0.9, 0.9, 0.8, 1.0, True, "stand-in data"),
        (0.9, NAN, NAN, NAN, True, "no result"),
    ],
)
def test_the_verdict_follows_from_the_numbers(published, ours, low, high, stand_in, expected):
    assert verdict(published, ours, low, high, stand_in, margin=0.05) == expected


def test_each_claim_stands_beside_our_figure_and_the_strict_one():
    done = stressbench.reproduce(write_config(), jobs=1, report=False)
    run, first = done.runs["study"], done.claims[0]
    assert done.table["verdict"].tolist() == ["reproduced", "not reproduced"]
    assert (first.ours, first.leaky, first.strict_split) == (1.0, True, "new_people")
    assert first.strict == score_of(run, "knn", "new_people") < 0.8
    assert first.ci_low == score_of(run, "knn", "paper", statistic="ci_low")
    page = PAGE.read_text()
    assert "| Doe 2020 | study | knn, accuracy | 0.995 | †1.000 |" in page
    assert "subject-overlap on 'paper'" in page


def test_a_config_can_name_a_stricter_model_and_mark_stand_in_data():
    done = stressbench.reproduce(
        write_config(reproduction={"stand_in": True, "strict_models": {"knn": "lda"}}), jobs=1, report=False
    )
    assert done.claims[0].strict == score_of(done.runs["study"], "lda", "new_people")
    assert set(done.table["verdict"]) == {"stand-in data"}


def test_a_leaky_split_is_never_shown_as_strict():
    assert (
        stressbench.reproduce(write_config(reproduction={"strict_split": "paper"}), jobs=1, report=False)
        .table["strict"]
        .isna()
        .all()
    )


def test_a_figure_that_does_not_reproduce_is_a_result_and_drift_is_a_failure(cli):
    status, out, _ = cli("reproduce", write_config(expect=[figure(1.0, tolerance=0.01)]), "--jobs", 1, "--no-report")
    assert status == 0
    assert "not reproduced" in out
    assert "subject-overlap" in out
    assert out.count("verdict") == 1
    assert max(len(line) for line in out.splitlines() if "reproduction.md" not in line) <= 80

    status, _, err = cli("reproduce", write_config(expect=[figure(0.5, tolerance=0.01)]), "--jobs", 1, "--no-report")
    assert status == 1
    assert "study: Expected accuracy" in err
    assert "Expected accuracy" in PAGE.read_text()


def test_by_default_every_bundled_config_with_figures_runs_and_one_that_cannot_spoils_no_other(monkeypatch):
    configs = {
        "absent": write_config("absent", dataset={"path": "absent.csv", "target": "label"}),
        "plain": write_config("plain", published=[]),
        "study": write_config(),
    }
    monkeypatch.setattr(module, "bundled_configs", lambda: configs)
    done = stressbench.reproduce(jobs=1, report=False)
    assert list(done.runs) == ["study"]
    assert [problem.partition(".")[0] for problem in done.problems] == ["absent did not run"]


def test_checking_one_paper_keeps_the_table_of_all():
    first, second = write_config("first"), write_config("second")
    stressbench.reproduce(first, second, jobs=1, report=False)
    whole = PAGE.read_text()
    assert stressbench.reproduce(second, jobs=1, report=False).page.name == "reproduction-partial.md"
    assert PAGE.read_text() == whole


def test_a_config_without_figures_is_refused_before_any_runs(cli):
    status, _, err = cli("reproduce", write_config(), "demo")
    assert (status, Path("results").exists()) == (2, False)
    assert "demo has no `published` figures" in err


@pytest.mark.parametrize("name", bundled_configs())
def test_a_bundled_config_with_figures_names_its_paper(name):
    experiment = load_config(name).experiment
    assert bool(experiment.published) == bool(experiment.reproduction.paper)
