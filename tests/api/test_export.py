import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import skops.io

import stressbench
from stressbench import UserError
from stressbench.api import export as export_module
from stressbench.deploy.formats.onnx_file import Onnx
from tests.cohorts import make_cohort, run_on, score_of
from tests.exports import exported, needs_compiler, quick_run


@pytest.fixture
def run(cohort):
    return quick_run(cohort, ["knn", "decision_tree"])


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(export_module, "plan_again", lambda *_: pytest.fail("the data were read"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "knn", "--format", "c"], "cannot hold 'knn', a `knn`. Use --format skops or --format onnx."),
        (["--model", "decison_tree"], "Did you mean 'decision_tree'?"),
        (["--model", "majority"], "is a baseline"),
        (["--model", "knn", "--format", "onx"], "Did you mean 'onnx'?"),
        ([], "Say which with --model."),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, run, no_work, options, message):
    done = cli("export", run.folder, *options, "--out", "out")
    assert done.status == 2
    assert message in done.err
    assert not Path("out").exists()


@pytest.mark.parametrize("mine", ["m.onnx", "m.onnx.card.md"])
def test_a_file_that_is_no_export_is_never_replaced(run, no_work, mine):
    Path(mine).write_text("mine")
    with pytest.raises(UserError, match="did not write it"):
        stressbench.export(run, model="knn", out="m.onnx")
    assert Path(mine).read_text() == "mine"


@pytest.mark.parametrize("out", ["m.skops", "m.onnx", "m.c"])
def test_an_earlier_export_is_replaced(cohort, out):
    run = quick_run(cohort, ["lda", "decision_tree"])
    stressbench.export(run, model="lda", out=out)
    page = stressbench.export(run, model="decision_tree", out=out).files[-1]
    assert "# Model card: decision_tree" in page.read_text()


def test_c_that_was_edited_is_kept(run):
    stressbench.export(run, model="decision_tree", format="c", out="firmware")
    example = Path("firmware/model_example.c")
    example.write_text(edited := example.read_text().replace("puts", "show"))
    with pytest.raises(UserError, match="has been edited"):
        stressbench.export(run, model="decision_tree", format="c", out="firmware")
    assert example.read_text() == edited


def test_changed_data_are_refused(cohort):
    cohort.to_csv("rows.csv", index=False)
    run = quick_run(cohort, ["lda"], dataset={"path": "rows.csv"})
    cohort.assign(a=-cohort["a"]).to_csv("rows.csv", index=False)
    with pytest.raises(UserError, match="the data have changed"):
        stressbench.export(run, out="m.skops")


@pytest.mark.parametrize("spoilt", ["labels", "probabilities"])
def test_an_export_that_disagrees_fails_and_writes_nothing(cli, run, monkeypatch, spoilt):
    honest = Onnx.predict

    def wrong_once(self, inputs):
        said = honest(self, inputs)
        values = getattr(said, spoilt)
        values[0] = 1 - values[0]
        return replace(said, **{spoilt: values})

    monkeypatch.setattr(Onnx, "predict", wrong_once)
    done = cli("export", run.folder, "--model", "decision_tree", "--out", "m.onnx")
    assert done.status == 1
    assert "179 of 180 rows" in done.err
    assert not list(Path().glob("m.*"))


def test_without_a_compiler_the_c_is_written_and_called_unchecked(cli, run, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    done = cli("export", run.folder, "--model", "decision_tree", "--out", "m.c")
    assert done.status == 0
    assert "NOT CHECKED" in done.out
    assert json.loads(Path("m.card.json").read_text())["check"] is None


def test_the_card_gives_the_score_on_new_people_and_the_audit(cli, cohort):
    splits = {"paper": {"type": "holdout", "by": "row"}, "people": "loso"}
    run = run_on(cohort, {"m": {"type": "lda", "smooth": 30}}, splits=splits, selector={"type": "anova", "k": 1})
    done = cli("export", run.folder, "--out", "m.onnx")
    card, page = stressbench.load_model("m.onnx").card, Path("m.onnx.card.md").read_text()

    assert (card.headline.split, card.headline.score) == ("people", score_of(run, "m", "people"))
    assert f"On new people it scored accuracy {card.headline.score:.3f}" in done.out
    assert [(source.name, source.low, source.high) for source in card.inputs] == [
        ("a", cohort["a"].min(), cohort["a"].max())
    ]
    assert (card.format, card.check.rows, card.check.agreeing) == (2, 180, 180)
    for words in ("subject-overlap on paper", "single windows", "last 30 s", "scikit-learn: ", "onnxruntime: "):
        assert words in page


@pytest.mark.parametrize("split", [{"type": "holdout", "by": "row"}, {"type": "personalised"}])
def test_a_run_that_shares_people_claims_nothing_for_new_ones(split):
    done = exported(make_cohort(subjects=3, rows_each=120), "lda", splits={"only": split}, dataset={"window": 10})
    assert done.card.headline is None
    assert not done.card.scores[0].new_people
    assert "On new people" not in done.files[-1].read_text()


def test_the_classifier_is_stored_as_plain_scikit_learn(cohort):
    done = exported(cohort, {"type": "vote", "estimators": ["knn", "decision_tree"]})
    assert b"stressbench" not in zipfile.ZipFile(done).read("schema.json")
    assert all(name.startswith("sklearn.") for name in skops.io.get_untrusted_types(file=done))


@needs_compiler
def test_cost_has_a_row_for_each_model_and_runtime(cli, run):
    table = stressbench.cost(run, jobs=1)
    assert table.groupby("model", sort=False)["runtime"].agg(list).to_dict() == {
        "knn": ["Python", "ONNX"],
        "decision_tree": ["Python", "ONNX", "C"],
    }
    assert table["mean"].iloc[0] == score_of(run, "knn", "holdout")
    assert table["size_bytes"].iloc[-1] == stressbench.export(run, model="decision_tree", out="model.c").size_bytes
    assert (table["median_s"] <= table["p99_s"]).all()
    assert (table["rows_per_s"] > 0).all()

    done = cli("cost", run.folder, "--model", "knn")
    assert done.status == 0
    assert "accuracy on new people" in done.out
    assert "| knn | ONNX |" in (run.folder / "tables" / "cost.md").read_text()
    assert "ONNX" in (run.folder / "figures" / "cost_latency.svg").read_text()
