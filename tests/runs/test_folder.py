import json
from pathlib import Path

import pandas as pd
import pytest

import stressbench
from stressbench import UserError
from stressbench.engine.execute import Executor
from tests.cohorts import run_on, table_of


def test_run_folder_has_the_documented_files_and_columns(cohort):
    run = run_on(cohort, ["knn"])
    assert ",".join(run.summary).startswith("model,split,metric,mean,std,ci_low,ci_high,pooled,n_folds,leaky")
    assert ",".join(run.folds).startswith("model,split,repeat,fold,n_train,n_test,accuracy,f1,mcc,search_s,fit_s,")
    assert ",".join(run.predictions).startswith("model,split,repeat,fold,row,subject,")
    assert json.loads(Path("run/run.json").read_text())["format"] == 2
    for table in ("scores", "timing", "per_class", "comparisons"):
        assert Path(f"run/tables/{table}.md").is_file()
        assert Path(f"run/tables/{table}.tex").is_file()
    rows = cohort.iloc[run.predictions["row"]]
    assert run.predictions[["subject", "true"]].to_numpy().tolist() == rows[["subject", "label"]].to_numpy().tolist()


def test_saved_config_runs_as_it_is_even_from_a_dataframe(cohort):
    models = {"knn": "knn", "own": {"type": "knn", "selector": None}}
    first = run_on(cohort, models, selector="anova", sweep={"selector.k": [1, 2]})
    again = stressbench.run("run/config.yaml", out="again", report=False, fresh=True)
    pd.testing.assert_frame_equal(first.predictions, again.predictions)


def test_a_saved_config_can_be_run_into_its_own_folder(cohort):
    before = run_on(cohort, ["knn"]).predictions
    for seed in (0, 1):
        stressbench.run("run/config.yaml", out="run", report=False, set={"seed": seed})
    again = stressbench.run("run/config.yaml", out="again", report=False, set={"seed": 0})
    pd.testing.assert_frame_equal(before, again.predictions)


def test_a_run_with_other_inputs_is_moved_aside_whole(cohort):
    summary = run_on(cohort, ["knn"]).summary
    Path("run/notes.txt").write_text("mine")
    run_on(cohort, ["knn"])
    assert [path.name for path in Path().iterdir()] == ["run"]
    run_on(cohort, ["gaussian_nb"])
    pd.testing.assert_frame_equal(stressbench.load("run.replaced-1").summary, summary)
    assert Path("run.replaced-1/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["run/thesis.docx", "run/run.json", "run"])
def test_a_folder_that_holds_anything_else_is_refused(cohort, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("{}")
    with pytest.raises(UserError, match=r"not a run|not stressbench's"):
        run_on(cohort, ["knn"])
    assert [path for path in Path().rglob("*") if path.is_file()] == [Path(name)]


def test_an_interrupted_run_is_not_loaded_and_resumes(cohort, monkeypatch):
    store = Executor._store

    def store_then_stop(self, outcomes):
        store(self, outcomes)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Executor, "_store", store_then_stop)
        with pytest.raises(KeyboardInterrupt):
            run_on(cohort, ["knn"])
    with pytest.raises(UserError, match="has not finished"):
        stressbench.load("run")
    assert run_on(cohort, ["knn"]).folds.query("cached")["fold"].tolist() == [0, 0, 0]


def test_odd_labels_stay_text_and_write_nothing_outside(cohort):
    labels = ["../../escape", "=1+1", "NA", "1", "a|b_c & 50%"]
    run = run_on(cohort.assign(label=cohort["label"].replace({"calm": "@calm"})), dict.fromkeys(labels, "knn"))
    assert [*run.summary["model"].unique()][:5] == labels
    assert [path.name for path in Path().iterdir()] == ["run"]
    assert "\n'=1+1," in Path("run/folds.csv").read_text()
    assert r"a\|b_c \& 50%" in Path("run/tables/scores.md").read_text()
    assert r"a\textbar{}b\_c \& 50\%" in Path("run/tables/scores.tex").read_text()


def test_default_folder_is_named_after_the_config(cohort):
    run = stressbench.run({"name": "pilot", "dataset": table_of(cohort), "models": ["knn"]}, report=False)
    assert run.folder == Path("results/pilot").resolve()


def test_a_later_format_asks_for_an_upgrade(cohort):
    run_on(cohort, ["knn"])
    Path("run/run.json").write_text('{"format": 3}')
    with pytest.raises(UserError, match="Upgrade stressbench"):
        stressbench.load("run")
