"""What each split shows: its best model, whether that has skill, and what else could explain its score."""

from collections.abc import Collection, Iterator, Sequence

from stressbench.components.splits.folds import Unit
from stressbench.engine.manifest import Manifest
from stressbench.evaluation.comparisons import leads_of
from stressbench.evaluation.records import ALPHA, Headline, Pair, Score, Verdict
from stressbench.evaluation.scoring import ScoredSplit
from stressbench.evaluation.sentences import LEAKY_CAVEAT, with_interval

_TESTED_ON: dict[Unit, str] = {
    "subject": "new people",
    "time": "held-out blocks of time",
    "copies": "held-out rows",
    "row": "held-out rows",
}


def leading_first(manifest: Manifest, leaky: Collection[str]) -> list[str]:
    """Clean splits before leaky ones, and among them those that test on new people."""
    return sorted(manifest.splits, key=lambda split: (split in leaky, manifest.splits[split].unit != "subject"))


def verdict_on(scored: ScoredSplit, pairs: Sequence[Pair]) -> Verdict:
    """`pairs` are the comparisons on this split."""
    board, tested_on = scored.leaderboard, _TESTED_ON[scored.results.manifest.splits[scored.split].unit]
    if not board.ranking:
        return Verdict(**vars(board), tested_on=tested_on, headlines=(), leads=(), sentence="No model gave a score.")
    skilled = [score.model for score in board.baselines if _beats_chance(scored, score.model, ALPHA * 2)]
    headlines = tuple(_headline(scored, score, skilled, pairs) for score in board.ranking)
    best, count = board.ranking[0], len(board.ranking)
    who = f"{best.model}, the best of {count} models," if count > 1 else best.model
    score = with_interval(best.value, best.ci_low, best.ci_high)
    sentence = f"{who} scored {best.measure} {score} {LEAKY_CAVEAT if scored.leaky else f'on {tested_on}'}."
    leads = tuple(leads_of(best.model, pairs))
    return Verdict(**vars(board), tested_on=tested_on, headlines=headlines, leads=leads, sentence=sentence)


def _headline(scored: ScoredSplit, score: Score, skilled: Sequence[str], pairs: Sequence[Pair]) -> Headline:
    manifest = scored.results.manifest
    beaten = {pair.model_b for pair in leads_of(score.model, pairs) if pair.better == score.model}
    return Headline(
        split=score.split,
        model=score.model,
        metric=score.metric,
        score=score.value,
        ci_low=score.ci_low,
        ci_high=score.ci_high,
        skill=_beats_chance(scored, score.model, ALPHA),
        confounds=tuple(baseline for baseline in skilled if baseline not in beaten),
        unchecked=tuple(unchecked(manifest.dataset.subjects is not None, manifest.models)),
        new_people=manifest.splits[score.split].unit == "subject" and not score.leaky,
        is_pooled=score.is_pooled,
    )


def unchecked(has_subjects: bool, models: Collection[str]) -> Iterator[str]:
    if not has_subjects:
        yield "Whether the score holds for new people. Name the `subject` column."
    if "time_only" not in models:
        yield "Whether a clock does as well. Name the `time` column."


def _beats_chance(scored: ScoredSplit, model: str, level: float) -> bool:
    """The bar is the `majority` baseline, or the whole table's largest class where that scores better."""
    bars = [scored.largest_class(), *(scored.estimate(name) for name in scored.models if name == "majority")]
    bar = max(bars, key=lambda own: scored.sign * own.mean)
    found = scored.uncertainty.compare(scored.estimate(model), bar, scored.metric)
    return bool(scored.sign * found.difference > 0 and found.p < level)
