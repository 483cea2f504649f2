from stressbench.cli.summaries import show_run
from tests.cohorts import run_on


def test_a_run_prints_scores_then_verdicts_then_findings(cohort, cli, capsys):
    splits = {"rows": {"type": "holdout", "by": "row"}, "people": "loso"}
    show_run(run_on(cohort, dict.fromkeys("xyz", "knn"), splits=splits, selector={"type": "anova", "k": 2}))
    out = capsys.readouterr().out
    places = [out.index(part) for part in ("Scores", "Choices", "Verdict on people", "Verdict on rows †", "Audit")]
    assert places == sorted(places)
    assert out.count("a, b") == 2
    assert max(map(len, out.splitlines())) <= 80


def test_a_large_sweep_shows_its_best_models_and_the_baselines(cohort, cli, capsys):
    run = run_on(cohort, ["knn"], sweep={"models.knn.n_neighbors": list(range(1, 41))})
    show_run(run)
    scores = capsys.readouterr().out.partition("Verdict")[0]
    assert scores.count("knn[") == 15
    assert "majority" in scores
    assert run.summary.query("metric == 'accuracy'").set_index("model")["mean"].idxmax() in scores
