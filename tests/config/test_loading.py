from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml

from stressbench import UserError, schema
from stressbench.config.document import parse, to_yaml
from stressbench.config.loading import bundled_configs, load_config, parse_overrides

HEAD = "dataset: simulated\n"


def load(text, overrides=None, encoding="utf-8"):
    Path("study.yaml").write_bytes(text.encode(encoding))
    return load_config("study.yaml", overrides).experiment


def error_of(text, overrides=None):
    with pytest.raises(UserError) as caught:
        load(text, overrides)
    return str(caught.value)


def test_only_dataset_and_models_are_required():
    experiment = load(HEAD + "models: [knn, gaussian_nb]")
    assert experiment.name == "study"
    assert list(experiment.models) == ["knn", "gaussian_nb"]
    assert {label: split.folds for label, split in experiment.splits.items()} == {"kfold": 5}
    assert experiment.with_metrics(["mcc", "f1"]).tuning_metric.type == "mcc"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "models:\n  near:\n    type: knn\n    n_neighbours: 3",
            "study.yaml:5: models.near.n_neighbours: unknown parameter 'n_neighbours'. Did you mean 'n_neighbors'?",
        ),
        ("models:\n  tree: decison_tree", "study.yaml:3: models.tree: unknown model 'decison_tree'. Did you mean 'dec"),
        ("models:\n  - knn\n  - {type: gaussian_nb, var: 1}", "study.yaml:4: models.gaussian_nb.var: unknown param"),
        ("models: [knn]\nmetric: [f1]", "study.yaml:3: metric: unknown key 'metric'. Did you mean 'metrics'?"),
        ("models: [knn]\nmetrics:\n  - f1\n  - acuracy", "study.yaml:5: metrics.1: unknown metric 'acuracy'. Did you"),
        ("models:\n  knn: {n_neighbors: 3}", "study.yaml:3: models.knn: `type` is missing."),
        ("models:\n  knn: {type: knn, n_neighbors: 0}", "n_neighbors: expected greater than 0, but this is 0."),
        ("models:\n  knn: {type: knn, n_neighbors: true}", "expected a whole number, but this is True."),
        ("models:\n  knn: {type: knn, weights: distanc}", "expected 'uniform' or 'distance', but this is 'distanc'."),
        (
            "models:\n  knn:\n    type: knn\n    search:\n      n_neighbours: [1, 3]",
            "study.yaml:6: models.knn.search.n_neighbours: unknown parameter 'n_neighbours'. Did you mean",
        ),
        ("models:\n  knn: {type: knn, search: {n_neighbors: [1, -1]}}", "search.n_neighbors: expected greater than 0"),
        ("models:\n  knn: {type: knn, search: {n_neighbors: 3}}", "search.n_neighbors: expected a list"),
        ("models: [knn, knn]", "'knn' is listed twice"),
        ("models: [knn]\nseed: 1\nseed: 2", "study.yaml:4: 'seed' is given twice, on lines 3 and 4."),
        ("models: [knn\nseed: 1", "study.yaml:2: not valid YAML"),
        ("models:\n\tknn: knn", "study.yaml:3: not valid YAML"),
        ("seed: 1", "`models` must be given."),
        ("models: [knn]\nname: ../elsewhere", "study.yaml:3: name:"),
        ("models: [knn]\nsweep: {selector.k: [1, 2]}", "no model uses a top-level `selector`"),
        ("models: [knn]\nsweep: {models.kn.p: [1, 2]}", "unknown label 'kn'. Did you mean 'knn'?"),
        ("models: [knn]\nsweep:\n  models.knn.k: [1]", "study.yaml:4: sweep.models.knn.k: unknown parameter 'k'"),
        (
            "models: [knn]\nexpect:\n  - {model: kn, split: kfold, metric: f1, value: 1, tolerance: 0}",
            "study.yaml:4: expect.0.model: unknown model 'kn'. Did you mean 'knn'?",
        ),
    ],
)
def test_mistake_names_the_place_and_the_fix(text, expected):
    assert expected in error_of(HEAD + text)


def test_every_mistake_is_reported_at_once():
    message = error_of("dataset: swel\nmodels: [kn]\nseed: -1")
    assert [line.split(": ")[0] for line in message.splitlines()] == [f"study.yaml:{line}" for line in (1, 2, 3)]


def test_yaml_is_read_as_people_mean_it():
    experiment = load(
        "dataset: {path: t.csv, target: 2024, classes: {yes: [on, 12:30], no: [off, 007]}}\n"
        "models: {lr: {type: logistic_regression, C: 1e-3}, tree: {type: decision_tree, max_depth: None}}\n"
        "training_scores: yes\nselector: none\npreprocess: {scale: none}"
    )
    assert experiment.models["lr"].C == 0.001
    assert experiment.models["tree"].max_depth is None
    assert experiment.dataset.classes == {"yes": ["on", "12:30"], "no": ["off", "007"]}
    assert experiment.dataset.target == "2024"
    assert (experiment.training_scores, experiment.selector, experiment.preprocess.scale) == (True, None, "none")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_config_saved_on_windows(encoding):
    text = "dataset: {path: t.csv, target: Müdigkeit}\r\nmodels: [knn]\r\n"
    assert load(text, encoding=encoding).dataset.target == "Müdigkeit"


def test_written_yaml_reads_back_under_both_versions():
    content = {"labels": ["no", "1e-3", "007", "12:30", "null", "2024-01-01"], "C": 1e-5, "big": 1e20}
    assert parse(to_yaml(content), "x").content == yaml.safe_load(to_yaml(content)) == content


def test_paths_are_relative_to_the_config():
    Path("lab").mkdir()
    Path("lab/s.yaml").write_text("dataset: {path: data/t.csv, target: y}\nmodels: [knn]")
    assert load_config("lab/s.yaml").experiment.dataset.path == Path("lab/data/t.csv").resolve()


def test_a_models_own_steps_replace_the_global_ones_whole():
    variants = load(
        HEAD + "selector: {type: anova, k: 2}\npreprocess: {scale: none, impute: mean}\n"
        "models: {plain: knn, own: {type: knn, selector: null, preprocess: {balance: smote}}}"
    ).model_variants
    plain, own = (variant.component for variant in variants.values())
    assert (plain.selector.k, plain.preprocess.scale) == (2, "none")
    assert (own.selector, own.preprocess.scale, own.preprocess.impute) == (None, "standard", "median")


def test_sweeps_form_a_product_and_label_what_they_touch():
    experiment = load(
        HEAD + "selector: anova\nmodels: {knn: knn, whole: {type: knn, selector: null}}\n"
        "sweep: {selector.k: [2, 3], models.knn.p: [1, 2], splits.kfold.folds: [3, 4]}"
    )
    assert list(experiment.model_variants) == ["knn[k=2,p=1]", "knn[k=2,p=2]", "knn[k=3,p=1]", "knn[k=3,p=2]", "whole"]
    model = experiment.model_variants["knn[k=3,p=1]"].component
    assert (model.selector.k, model.p) == (3, 1)
    assert {label: v.component.folds for label, v in experiment.split_variants.items()} == {
        "kfold[folds=3]": 3,
        "kfold[folds=4]": 4,
    }


def test_overrides_reach_into_short_forms_and_defaults():
    overrides = parse_overrides(["models.knn.n_neighbors=9", "dataset.subjects=3", "splits.kfold.folds=3"])
    experiment = load(HEAD + "models: [knn]", overrides)
    assert (experiment.models["knn"].n_neighbors, experiment.dataset.subjects) == (9, 3)
    assert experiment.splits["kfold"].folds == 3
    assert load(HEAD + "models: [knn]").splits["kfold"].folds == 5


def test_a_wrong_override_is_blamed_on_the_option():
    assert error_of(HEAD + "models: [knn]", {"sed": 1}) == "--set: sed: unknown key 'sed'. Did you mean 'seed'?"
    assert "--set: models.kn: unknown label 'kn'. Did you mean 'knn'?" in error_of(
        HEAD + "models: [knn]", {"models.kn.p": 1}
    )
    with pytest.raises(UserError, match="KEY=VALUE"):
        parse_overrides(["seed"])


def test_a_dict_may_hold_numpy_values_and_is_left_unchanged():
    config = {"dataset": "simulated", "models": {"knn": {"type": "knn", "search": {"n_neighbors": np.arange(1, 3)}}}}
    experiment = load_config(config, {"models.knn.p": 1}).experiment
    assert [candidate.n_neighbors for candidate in experiment.models["knn"].candidates] == [1, 2]
    assert "p" not in config["models"]["knn"]


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)),
        "a: &a [*a]",
        "a: " + "[" * 5000 + "]" * 5000,
        "# " + "x" * 1_000_001,
        HEAD + f"models: {{knn: {{type: knn, search: {{n_neighbors: {[*range(1, 200)]}, p: {[*range(1, 200)]}}}}}}}",
        HEAD + f"models: [knn]\nsweep: {{models.knn.p: {[*range(1, 1002)]}}}",
    ],
    ids=["aliases", "cycle", "depth", "bytes", "grid", "sweep"],
)
def test_oversized_config_is_refused_with_the_limit(text):
    assert any(limit in error_of(text) for limit in ("100,000 values", "1,000,000 bytes", "limit is"))


def test_missing_config_suggests_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'swell_knn'"):
        load_config("swel_knn")


@pytest.mark.parametrize("name", bundled_configs())
def test_bundled_config_is_valid_and_its_dump_means_the_same(name):
    loaded = load_config(name)
    dumped = loaded.experiment.dump()
    again = load_config(dumped).experiment
    assert again.dump() == dumped
    assert [v.component.dump() for v in again.model_variants.values()] == [
        v.component.dump() for v in loaded.experiment.model_variants.values()
    ]
    jsonschema.Draft202012Validator(schema()).validate(loaded.document.content)
