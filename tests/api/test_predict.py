import io
import json
import pickle
import shutil
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import stressbench
from stressbench import UserError
from stressbench.datasets.sources.simulated import Simulated
from tests.cohorts import make_cohort, predictions_of, run_on, score_of
from tests.exports import exported, needs_compiler
from tests.wrists import study_of, wrist_signals, write_study

PSS_WORDS = np.array(["Never", "Almost never", "Sometimes", "Fairly often", "Very often"])


@pytest.fixture
def model(cohort):
    """It uses `a` and `b`."""
    return exported(cohort, "lda", selector={"type": "anova", "k": 2})


def fold_and_export(frame, model, out="m.skops", **dataset):
    """The fold of subject s1 in a full run, and a model that was exported without them."""
    full = run_on(frame, {"model": model}, dataset=dataset, splits=["loso"], out="full")
    rest = exported(frame, model, out, dataset=dataset | {"exclude_subjects": ["s1"]})
    return predictions_of(full, "model").query("subject == 's1'").set_index("row"), stressbench.load_model(rest)


def test_columns_are_matched_by_name_and_every_row_is_kept(cli, cohort, model):
    expected = stressbench.predict(model, cohort)
    saved = cohort[["b", "label", "a"]].rename(columns={"b": " B", "label": "predicted"})
    Path("new.csv").write_text("My study\n" + saved.to_csv(sep=";", decimal=",", index=False))

    assert cli("predict", model.files[0], "new.csv", "--out", "out.csv").status == 0
    found = pd.read_csv("out.csv")
    assert list(found) == ["B", "predicted_input", "a", "predicted", "p_calm", "p_stress"]
    assert found["predicted"].tolist() == expected["predicted"].tolist()
    np.testing.assert_allclose(found["p_stress"], expected["p_stress"])


def test_a_frame_keeps_its_index_and_labels_their_type():
    frame = make_cohort(classes=(3, 7), effect=9)
    new = frame.set_axis(frame.index // 2)[::-1]
    pd.testing.assert_series_equal(
        stressbench.predict(exported(frame, "lda"), new)["predicted"], new["label"], check_names=False
    )


def test_missing_columns_and_stray_words_are_named(cohort):
    frame = cohort.rename(columns={"a": "heart_rate"})
    model = exported(frame, "lda")
    with pytest.raises(UserError, match=r"lacks 'heart_rate', 'd'.* Is 'heartrate' meant to be 'heart_rate'"):
        stressbench.predict(model, frame.drop(columns="d").rename(columns={"heart_rate": "heartrate"}))
    Path("new.csv").write_text("heart_rate,b,c,d\n1,2,n/a,4\n7O,2,3,4\n")
    with pytest.raises(UserError, match=r"new.csv, row 3: column 'heart_rate' holds '7O'"):
        stressbench.predict(model, "new.csv")


def test_a_unit_mix_up_is_reported(cohort, caplog):
    frame = cohort.assign(a=850 + 150 * cohort["a"])
    model = stressbench.load_model(exported(frame, "lda"))
    model.predict(make_cohort(seed=1).eval("a = 850 + 150 * a"))
    assert "far outside" not in caplog.text
    model.predict(frame.assign(a=frame["a"] / 1000))
    assert "'a' lies far outside the training range in 180 of 180 rows" in caplog.text
    model.predict(frame.assign(b=frame["b"].mask(frame.index == 5, 999)))
    assert "most often 'b': row 5 of the DataFrame has 999" in caplog.text


def test_rows_without_inputs_are_kept_and_reported(model, caplog):
    found = stressbench.predict(model, pd.DataFrame({"a": [1, None], "b": [1, None]}))
    assert len(found) == 2
    assert "1 of 2 rows have none of the model's inputs" in caplog.text


@pytest.mark.parametrize("out", ["m.skops", "m.onnx"])
def test_each_row_on_its_own_is_read_as_training_read_it(cohort, out):
    rng = np.random.default_rng(0)
    frame = cohort.assign(
        a=cohort["a"].mask(cohort.index % 5 == 0, 0),
        mood=rng.choice(["Never", "rarely", "Often", "always", None], 180),
        sleep=rng.choice(["bad", "fine", "great", "n/a"], 180),
        causes=rng.choice(["Work", "Family", "Work, Family", "Money; Work", "Money", None], 180),
        site=rng.choice(["North", "south ", "NA", "7", "refused"], 180),
        smoker=rng.random(180) < 0.5,
    )
    keys = {"ordinal": {"sl*": ["bad", "fine", "great"]}, "missing_values": {"a": 0, "si*": "refused"}}
    fold, model = fold_and_export(frame, "logistic_regression", out, **keys)
    assert len(model.card.inputs) == 11
    for row in fold.index[:15]:
        frame.loc[[row]].to_csv("one.csv", index=False)
        assert model.predict("one.csv")["p_stress"].item() == pytest.approx(fold["p_stress"][row], abs=1e-6)


def test_new_answers_and_categories(cohort, caplog):
    frame = cohort.assign(mood=np.resize(["never", "rarely", "often"], 180), site=np.resize(list("xxyyz"), 180))
    model = stressbench.load_model(exported(frame, "lda"))
    # An answer that no one gave still has its place on the scale.
    shares = model.predict(frame.iloc[[0, 0, 0]].assign(mood=["rarely", "Sometimes", "often"]))["p_stress"]
    assert np.diff(np.log(shares / (1 - shares)), 2) == pytest.approx(0, abs=1e-9)
    with pytest.raises(UserError, match=r"holds '3'\. Its answers are 'never'"):
        model.predict(frame.assign(mood=3))
    model.predict(frame.assign(site="w"))
    assert "Column 'site' holds 'w' in 180 of 180 rows" in caplog.text


def test_a_questionnaires_own_words_are_read_again(cohort):
    answers = np.random.default_rng(0).integers(5, size=(180, 10))
    frame = cohort[["subject"]].assign(**{f"q{n + 1}": PSS_WORDS[answers[:, n]] for n in range(10)})
    target = {"type": "pss10", "items": "q*", "at_least": 20, "keep_items": True}
    fold, model = fold_and_export(frame, "lda", target=target)
    new = frame.loc[fold.index].assign(q1=lambda rows: "1 - " + rows["q1"])
    np.testing.assert_allclose(model.predict(new)["p_yes"], fold["p_yes"])


@pytest.mark.parametrize(("kind", "out"), [("lda", "m.onnx"), ("svm", "m.skops")])
def test_smoothing_is_as_in_the_run_whatever_the_order_of_rows(cohort, kind, out):
    frame = cohort.rename(columns={"time": "Seconds"})
    fold, model = fold_and_export(frame, {"type": kind, "smooth": 30}, out, time="seconds")
    found = model.predict(frame.sample(frac=1, random_state=0)).loc[fold.index]
    assert found["predicted"].tolist() == fold["predicted"].tolist()
    np.testing.assert_allclose(found["p_stress"], fold["p_stress"])
    with pytest.raises(UserError, match="lacks 'seconds'"):
        model.predict(frame.drop(columns="Seconds"))


def test_only_earlier_predictions_are_written_over(cohort, model):
    cohort.to_csv("new.csv", index=False)
    for name in ("out.csv", "out.csv", "out.parquet", "out.parquet"):
        stressbench.predict(model, "new.csv", out=name)
    for data, out in [(cohort, "new.csv"), ("out.csv", "out.csv"), (cohort, "run/predictions.parquet")]:
        before = Path(out).read_bytes()
        with pytest.raises(UserError, match=r"Write to another|did not write it"):
            stressbench.predict(model, data, out=out)
        assert Path(out).read_bytes() == before


def repacked(model, classifier=None, **changes):
    with zipfile.ZipFile(model) as archive:
        card = json.loads(archive.read("card.json")) | changes
        parts = zipfile.ZipFile(io.BytesIO(skops.io.dumps({"classifier": classifier}))) if classifier else archive
        with zipfile.ZipFile("other.skops", "w") as other:
            for name in set(parts.namelist()) - {"card.json"}:
                other.writestr(name, parts.read(name))
            other.writestr("card.json", json.dumps(card))
    return "other.skops"


def test_only_sound_files_of_known_types_and_formats_open(model):
    Path("m.pkl").write_bytes(pickle.dumps({"a": 1}))
    Path("half.skops").write_bytes(Path(model).read_bytes()[:900])
    for name in ("m.pkl", "half.skops"):
        with pytest.raises(UserError, match="is damaged, or is not a model"):
            stressbench.load_model(name)
    with pytest.raises(UserError, match=r"'fractions.Fraction', which stressbench does not trust"):
        stressbench.load_model(repacked(model, Fraction(1, 2), trusted=["fractions.Fraction"]))
    with pytest.raises(UserError, match=r"has format 3.*Upgrade"):
        stressbench.load_model(repacked(model, format=3))
    with pytest.raises(UserError, match="no longer labels its test rows"):
        stressbench.load_model(repacked(model, probe_labels=[1 - label for label in model.card.probe_labels]))
    with pytest.raises(UserError, match="--format onnx or skops"):
        stressbench.load_model(stressbench.export("run", out="m.c"))


def assert_labels_the_recording_as_its_fold(config, subject, recording, outs):
    full = stressbench.run(config | {"splits": ["loso"]}, out="full", jobs=1, report=False)
    without = config | {"dataset": config["dataset"] | {"exclude_subjects": [subject]}, "splits": ["holdout"]}
    rest = stressbench.run(without, out="rest", jobs=1, report=False)
    fold = predictions_of(full, "model").query("subject == @subject")
    for out in outs:
        found = stressbench.predict(stressbench.export(rest, out=out), recording).set_index("time").loc[fold["time"]]
        assert found["predicted"].tolist() == fold["predicted"].tolist()
        np.testing.assert_allclose(found["p_stress"], fold["p_stress"], atol=1e-5)


def test_a_raw_recording_gets_the_labels_of_its_fold():
    write_study(["ann", "bob", "cy"])
    dataset = study_of(window=30, signals=["eda", "temp"], normalise={"type": "trailing", "minutes": 2}, average=20)
    config = {"dataset": dataset, "models": {"model": "logistic_regression"}}
    zipped = shutil.make_archive("cy", "zip", "study/cy")
    assert_labels_the_recording_as_its_fold(config, "cy", zipped, ["m.skops"])
    # The same model takes a table of features.
    from_table = stressbench.predict("m.skops", stressbench.features(config).query("subject == 'cy'"))
    from_folder = stressbench.predict("m.skops", "study/cy").set_index("time").loc[from_table["time"]]
    np.testing.assert_allclose(from_table["p_stress"], from_folder["p_stress"])


@pytest.mark.slow
def test_an_rr_series_like_swells_gets_the_labels_of_its_fold(caplog):
    series = Simulated(minutes=7).person(2)
    np.savetxt("rr.txt", np.column_stack([series.seconds, series.rr_ms]))
    config = {"dataset": {"type": "simulated", "subjects": 5, "minutes": 7}, "models": {"model": "gaussian_nb"}}
    assert_labels_the_recording_as_its_fold(config, "sim03", "rr.txt", ["m.skops"])
    assert "learnt from simulated data" in caplog.text
    np.savetxt("beats.txt", series.rr_ms)
    with pytest.raises(UserError, match="not an RR series like SWELL's"):
        stressbench.predict("m.skops", "beats.txt")


@pytest.mark.slow
@needs_compiler
def test_the_small_wesad_detector(real_data):
    run = stressbench.run("wesad_small", out="both", jobs=1, report=False)
    assert score_of(run, "full", "loso") - score_of(run, "small", "loso") < 0.02
    source = stressbench.export(run, model="small", format="c", out="c")
    assert max(source.size_bytes, source.files[0].stat().st_size + source.files[1].stat().st_size) < 32_000

    config = {"dataset": run.manifest.config.dataset, "models": {"model": run.manifest.config.models["small"]}}
    assert_labels_the_recording_as_its_fold(config, "S9", real_data / "wesad/S9/S9_E4_Data", ["m.skops", "m.onnx"])


def test_a_training_file_with_durations_is_read_as_in_training(cohort):
    minutes = (400 + 30 * cohort["a"]).round().astype(int)
    cohort.assign(slept=[f"{own // 60}:{own % 60:02}" for own in minutes]).to_csv("t.csv", index=False)
    done = exported(cohort, "lda", dataset={"path": "t.csv", "features": ["slept"]})
    expected = LinearDiscriminantAnalysis().fit(minutes.to_frame(), cohort["label"]).predict(minutes.to_frame())
    assert stressbench.predict(done, "t.csv")["predicted"].tolist() == expected.tolist()


def test_a_model_of_combined_recordings_takes_each_kind_with_every_default_left_out():
    write_study(["ann", "bob"])
    for seed, name in enumerate(["ann", "bob"]):
        eda = wrist_signals(seed=5 + seed)["EDA"]
        pd.DataFrame({"t": np.arange(len(eda)) / 4, "gsr": eda}).to_csv(f"{name}.csv", index=False)
    parts = {"wrists": study_of(), "tables": study_of(path="{subject}.csv", columns={"time": "t", "eda": "gsr"})}
    run = stressbench.run({"dataset": {"type": "combined", "datasets": parts}, "models": ["lda"]}, report=False)
    done = stressbench.export(run.folder, out="m.skops")
    for recording in ("study/ann", "bob.csv"):
        labelled = stressbench.predict(done, recording).set_index("time")["predicted"]
        assert (labelled[100], labelled[350]) == ("calm", "stress")


@pytest.mark.slow
def test_wesad_with_every_default_left_out_is_exported_and_explained(real_data):
    run = stressbench.run({"dataset": "wesad", "models": ["lda"]}, report=False)
    assert len(stressbench.predict(stressbench.export(run.folder, out="m.skops"), real_data / "wesad/S2/S2_E4_Data"))
    assert stressbench.explain(run.folder, samples=100, report=False).importance is not None
