"""Simulated studies, each with the config that a hurried user would write. The target is always `label`.

`EMPTY` designs have nothing to detect on new people beyond a confound, and `NOISE` ones not even that.
`REAL` designs have an effect, and name the share of runs that must find it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

Generator = np.random.Generator
FOREST = {"forest": {"type": "random_forest", "n_estimators": 30}}
START = pd.Timestamp("2024-03-04")


@dataclass
class Study:
    table: pd.DataFrame
    roles: dict = field(default_factory=dict)
    keys: dict = field(default_factory=dict)

    def config(self) -> dict:
        roles = {"subject": "subject"} if "subject" in self.table else {}
        return {
            "dataset": {"path": self.table, "target": "label", **roles, **self.roles},
            "models": ["knn"],
        } | self.keys


Design = Callable[[Generator], Study]
EMPTY: list[Design] = []
NOISE: list[Design] = []
REAL: dict[Design, float] = {}


def empty(design: Design) -> Design:
    EMPTY.append(design)
    return design


def noise(design: Design) -> Design:
    NOISE.append(design)
    return empty(design)


def real(found: float = 0.0) -> Callable[[Design], Design]:
    return lambda design: (REAL.setdefault(design, found), design)[1]


def table(values: np.ndarray, label: np.ndarray, **columns: object) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x").assign(label=np.asarray(label, dtype=int), **columns)


def shuffled(rng: Generator, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(frac=1, random_state=rng)


def groups(
    rng: Generator, people: int = 30, rows: int = 20, cases: int = 15, own: float = 1, effect: float = 0
) -> tuple:
    """One label for each person, who has a baseline of their own. The second result says whose each row is."""
    who = np.arange(people).repeat(rows)
    label = (rng.permutation(people) < cases)[who]
    values = rng.normal(size=(len(who), 8)) + own * rng.normal(size=(people, 8))[who] + effect * label[:, None]
    return table(values, label), who


def protocol(rng: Generator, people: int = 15, visits: int = 1, slope: float = 1 / 8) -> tuple:
    """Half an hour in which stress comes second, and every feature drifts. Also each row's minute and visit."""
    who, visit, minute = (own.ravel() for own in np.indices((people, visits, 30)))
    values = rng.normal(size=(len(who), 4)) + slope * minute[:, None]
    return table(values, minute >= 15, subject=who), minute, visit


def stamps(rng: Generator, rows: pd.DataFrame, minute: np.ndarray, visit: np.ndarray) -> pd.Series:
    offsets = rng.integers(540, 780, (rows["subject"].max() + 1, visit.max() + 1))[rows["subject"], visit]
    return START + pd.to_timedelta(1440 * (9 * visit + rows["subject"]) + offsets + minute, "min")


def sites(rng: Generator, count: int, people: int, rows: int = 1) -> tuple:
    """Sites differ in their features and in how many of their people are stressed."""
    who = np.arange(people).repeat(rows)
    site = np.arange(people) * count // people
    label = rng.random(people) < np.where(site % 2, 0.8, 0.2)
    values = rng.normal(size=(len(who), 5)) + rng.normal(size=(count, 5))[site[who]]
    return table(values, label[who], subject=who), site[who]


# People under other names, or none


@noise
def id_in_german(rng: Generator) -> Study:
    rows, who = groups(rng)
    return Study(rows.assign(Teilnehmer=rng.choice(np.arange(100, 999), 30, replace=False)[who]))


@noise
def id_as_letters(rng: Generator) -> Study:
    rows, who = groups(rng)
    codes = np.array(["".join(letters) for letters in rng.choice(list("BDFGKLMNPRST"), (30, 4))])
    return Study(shuffled(rng, rows.assign(code=codes[who])))


@noise
def no_id(rng: Generator) -> Study:
    return Study(groups(rng)[0])


@noise
def no_id_and_the_clock_restarts(rng: Generator) -> Study:
    return Study(groups(rng)[0].assign(time=np.arange(600) % 20 * 60), {"time": "time", "window": 60})


@noise
def one_persons_diary(rng: Generator) -> Study:
    wander = pd.DataFrame(rng.normal(size=(600, 8))).ewm(alpha=0.02, adjust=False).mean().to_numpy() * 10
    days = pd.date_range(START, periods=600).astype(str)
    return Study(table(wander + rng.normal(0, 0.5, (600, 8)), (rng.permutation(20) < 10).repeat(30), date=days))


@noise
def copies_with_a_row_number(rng: Generator) -> Study:
    rows = table(rng.normal(size=(100, 6)).round(2), rng.integers(2, size=100))
    return Study(shuffled(rng, pd.concat([rows] * 3)).assign(Id=np.arange(1, 301)), keys={"models": FOREST})


# Metrics and selection


@noise
def few_cases(rng: Generator) -> Study:
    rows, who = groups(rng, 25, 10, cases=5, own=0)
    return Study(rows.assign(subject=who), keys={"splits": ["loso"], "metrics": ["balanced_accuracy"]})


@noise
def precision_with_one_label_each(rng: Generator) -> Study:
    rows, who = groups(rng, 20, 30, cases=10, own=0)
    return Study(rows.assign(subject=who), keys={"splits": ["loso"], "metrics": ["precision"]})


@noise
def f1_on_noise(rng: Generator) -> Study:
    return Study(table(rng.normal(size=(300, 6)), rng.permutation(300) < 140), keys={"metrics": ["f1"]})


@noise
def best_of_twenty(rng: Generator) -> Study:
    models = {f"m{at}": {"type": "gaussian_nb", "features": [f"x{at}", f"x{at + 20}"]} for at in range(20)}
    return Study(table(rng.normal(size=(60, 40)), np.arange(60) % 2), keys={"models": models})


# Confounds


@empty
def drift_in_three_visits(rng: Generator) -> Study:
    rows, minute, visit = protocol(rng, visits=3)
    return Study(rows.assign(timestamp=stamps(rng, rows, minute, visit)), {"time": "timestamp"}, {"models": ["lda"]})


@empty
def drift_with_the_time_unnamed(rng: Generator) -> Study:
    rows, minute, visit = protocol(rng)
    return Study(rows.assign(timestamp=stamps(rng, rows, minute, visit)), keys={"models": ["lda"]})


@empty
def working_hours(rng: Generator) -> Study:
    who, hours = (own.ravel() for own in np.indices((15, 168)))
    values = rng.normal(size=(len(who), 4)) + 1.5 * np.cos((hours - 13) * np.pi / 12)[:, None]
    label = rng.random(len(who)) < np.where((hours % 24 >= 9) & (hours % 24 < 18), 0.9, 0.1)
    rows = table(values, label, subject=who, timestamp=START + pd.to_timedelta(hours, "h"))
    return Study(rows, {"time": "timestamp"}, {"models": ["lda"]})


@empty
def gaps_under_stress(rng: Generator) -> Study:
    values, label = rng.normal(size=(600, 6)), rng.random(600) < 0.5
    values[rng.random(600) < np.where(label, 0.7, 0.1), :3] = np.nan
    return Study(table(values, label, subject=np.arange(600) // 40), keys={"models": FOREST})


@empty
def six_sites(rng: Generator) -> Study:
    rows, site = sites(rng, 6, 180)
    return Study(rows.assign(site=np.array(list("ABCDEF"))[site]), keys={"models": ["lda"]})


# These were thought up after the defaults were written, to try them on cases that they were not made for.


@empty
def people_differ_only_in_prevalence(rng: Generator) -> Study:
    who = np.arange(20).repeat(30)
    label = rng.random(600) < rng.uniform(0.1, 0.9, 20)[who]
    names = np.array([f"被験者{chr(0x3042 + 2 * number)}" for number in range(20)])
    return Study(shuffled(rng, table(rng.normal(size=(600, 4)), label, 名前=names[who])), keys={"models": FOREST})


@noise
def id_inside_a_file_name(rng: Generator) -> Study:
    rows, who = groups(rng, 40, 3, cases=20, own=2)
    return Study(rows.assign(Datei=[f"lab-{4000 + 7 * own}-take{at % 3}.csv" for at, own in enumerate(who)]))


@empty
def six_long_recordings_without_id(rng: Generator) -> Study:
    return Study(groups(rng, 6, 100, cases=3)[0], keys={"models": FOREST})


@noise
def age_and_height_but_no_id(rng: Generator) -> Study:
    rows, who = groups(rng, own=0.5)
    traits = {"age": rng.integers(18, 60, 30)[who], "height": rng.normal(172, 9, 30).round()[who]}
    return Study(shuffled(rng, rows.assign(**traits)), keys={"models": FOREST})


@noise
def copies_with_arbitrary_numbers(rng: Generator) -> Study:
    rows = shuffled(rng, pd.concat([table(rng.normal(size=(120, 5)).round(1), rng.integers(2, size=120))] * 2))
    return Study(rows.assign(Akte=rng.choice(90_000, 240, replace=False)), keys={"models": FOREST})


@empty
def numbered_sites_that_are_dropped(rng: Generator) -> Study:
    rows, site = sites(rng, 4, 80, rows=5)
    return Study(rows.assign(centre=site + 1), {"drop": ["centre"]}, {"models": ["lda"]})


@empty
def two_wards_that_are_dropped(rng: Generator) -> Study:
    rows, site = sites(rng, 2, 120)
    return Study(rows.assign(ward=np.array(["east", "west"])[site]), {"drop": ["ward"]}, {"models": ["lda"]})


@empty
def two_devices(rng: Generator) -> Study:
    rows, site = sites(rng, 2, 200)
    return Study(shuffled(rng, rows.assign(apparaat=site + 1)), keys={"models": ["logistic_regression"]})


@empty
def calm_weekends(rng: Generator) -> Study:
    who, day = (own.ravel() for own in np.indices((20, 42)))
    days = START + pd.to_timedelta(day + rng.integers(30, size=20)[who], "D")
    is_weekend = np.asarray(days.weekday >= 5)
    label = rng.random(len(who)) < np.where(is_weekend, 0.1, 0.7)
    rows = table(
        rng.normal(size=(len(who), 4)) + is_weekend[:, None], label, subject=who, Datum=days.strftime("%d.%m.%Y")
    )
    return Study(shuffled(rng, rows), keys={"models": ["lda"]})


@empty
def twelve_phases_and_a_warming_sensor(rng: Generator) -> Study:
    who, minute = (own.ravel() for own in np.indices((12, 60)))
    values = np.column_stack([minute + rng.normal(0, 0.7, len(who)), rng.normal(size=len(who))])
    return Study(table(values, minute // 5 % 2, subject=who, time=60 * minute), {"time": "time"}, {"models": FOREST})


@empty
def slow_drift_and_no_time_column(rng: Generator) -> Study:
    return Study(protocol(rng, slope=1 / 20)[0], keys={"models": ["lda"]})


@empty
def shuffled_clock_in_finnish(rng: Generator) -> Study:
    rows, minute, _ = protocol(rng, slope=0)
    return Study(shuffled(rng, rows.assign(aika=60 * minute)), keys={"models": FOREST})


@empty
def stress_always_on_the_second_visit(rng: Generator) -> Study:
    rows, _, visit = protocol(rng, visits=2, slope=0)
    rows[["x0", "x1"]] += visit[:, None]
    return Study(rows.assign(label=visit, Sitzung=visit + 1), keys={"models": ["lda"]})


@empty
def cases_recruited_later(rng: Generator) -> Study:
    day = rng.uniform(0, 300, 120)
    label = rng.random(120) < np.where(day > 150, 0.85, 0.15)
    dates = (START + pd.to_timedelta(day.round(), "D")).strftime("%Y%m%d").astype(int)
    return Study(table(rng.normal(size=(120, 4)) + day[:, None] / 100, label, recorded=dates), keys={"models": ["lda"]})


@empty
def lost_pulse_written_as_zero(rng: Generator) -> Study:
    label = rng.random(600) < 0.5
    pulse = np.where(rng.random(600) < np.where(label, 0.6, 0.05), 0, rng.normal(72, 8, 600).round())
    return Study(
        table(rng.normal(size=(600, 3)), label, subject=np.arange(600) // 30, pulse=pulse), keys={"models": ["lda"]}
    )


@empty
def movement_lowers_the_coverage(rng: Generator) -> Study:
    label = rng.random(600) < 0.5
    coverage = np.clip(rng.normal(85 - 20 * label, 12), 0, 100)
    values = rng.normal(size=(600, 3)) - coverage[:, None] / 30
    return Study(
        table(values, label, subject=np.arange(600) // 30, hrv_coverage_pct=coverage), keys={"models": ["lda"]}
    )


@noise
def opposite_responses(rng: Generator) -> Study:
    who, label = np.arange(12).repeat(40), rng.random(480) < 0.5
    values = rng.normal(size=(480, 3)) + rng.normal(size=(12, 3))[who] * (label[:, None] - 0.5)
    return Study(table(values, label, subject=who), keys={"models": ["lda"], "splits": ["loso"]})


@empty
def five_people_whose_signals_wander(rng: Generator) -> Study:
    who, minute = (own.ravel() for own in np.indices((5, 60)))
    label = (minute >= 30) ^ (rng.random(5) < 0.5)[who]
    values = rng.normal(size=(5, 60, 3)).cumsum(axis=1).reshape(-1, 3)
    return Study(table(values, label, subject=who, time=60 * minute), {"time": "time"}, {"models": ["lda"]})


@noise
def three_cases_among_thirty(rng: Generator) -> Study:
    rows, who = groups(rng, cases=3, own=2)
    return Study(rows.assign(subject=who), keys={"splits": ["loso"]})


@empty
def sweep_over_three_classes(rng: Generator) -> Study:
    keys = {"models": ["lda", "knn"], "selector": {"type": "anova", "k": 1}, "sweep": {"selector.k": [1, 3, 10, 30]}}
    return Study(table(rng.normal(size=(90, 50)), np.arange(90) % 3), keys=keys)


@empty
def sensitivity_where_most_are_stressed(rng: Generator) -> Study:
    rows = table(rng.normal(size=(300, 4)), rng.random(300) < 0.8, subject=np.arange(300) // 15)
    return Study(rows, keys={"metrics": ["sensitivity"], "models": ["decision_tree"]})


@noise
def one_person_has_most_rows(rng: Generator) -> Study:
    who = np.append(np.zeros(600, dtype=int), np.arange(1, 15).repeat(20))
    label = rng.random(len(who)) < 0.5
    values = rng.normal(size=(len(who), 3)) + rng.normal(size=(15, 3))[who] * (label[:, None] - 0.5)
    return Study(table(values, label, subject=who), keys={"models": ["lda"]})


@empty
def sessions_named_as_subjects(rng: Generator) -> Study:
    rows, who = groups(rng, 20, 15, cases=10)
    return Study(rows.assign(subject=[f"K{own:02}_{'abc'[at % 3]}" for at, own in enumerate(who)]))


@empty
def each_site_has_its_own_order(rng: Generator) -> Study:
    rows, minute, _ = protocol(rng, people=20)
    site = rows["subject"] % 2
    rows = rows.assign(label=rows["label"] ^ site, x3=rows["x3"] + 5 * site, site=site, time=60 * minute)
    return Study(rows, {"time": "time", "covariates": ["site"]})


@empty
def cases_enrol_later_and_the_sensor_ages(rng: Generator) -> Study:
    who = np.arange(40).repeat(5)
    label = rng.random(40) < np.linspace(0, 1, 40) ** 3 * 2
    rows = table(rng.normal(size=(200, 4)) + who[:, None] / 10, label[who], subject=who + 1)
    return Study(rows, keys={"models": ["lda"]})


@empty
def gaps_filled_with_the_mean(rng: Generator) -> Study:
    study = gaps_under_stress(rng)
    return Study(study.table.fillna(study.table.mean()), keys=study.keys)


# Scores and ratings

RATING = {"target": {"type": "continuous", "column": "label"}}


def diary(rng: Generator, between: float = 0, within: float = 0, people: int = 20, days: int = 20) -> pd.DataFrame:
    """Ratings that wander around each person's own level. `between` and `within` tie them to the features."""
    who, day = (own.ravel() for own in np.indices((people, days)))
    traits, states = rng.normal(size=(people, 4)), rng.normal(size=(len(who), 4))
    mood = pd.DataFrame(rng.normal(size=(days, people))).ewm(alpha=0.5).mean().to_numpy().T.ravel()
    rating = 5 + (rng.normal(size=people) + between * traits[:, 0])[who] + mood + within * states[:, 1]
    values = traits[who] * [2, 0.3, 1, 1] + states
    return pd.DataFrame(values).add_prefix("x").assign(label=rating, subject=who, time=86_400 * day)


@empty
def scores_on_noise(rng: Generator) -> Study:
    rows = pd.DataFrame(rng.normal(size=(80, 20))).add_prefix("x").assign(label=rng.gamma(3, 4, 80).round())
    return Study(rows, RATING, {"models": ["ridge", "knn", "decision_tree"]})


@empty
def diary_of_noise(rng: Generator) -> Study:
    return Study(diary(rng), RATING | {"time": "time"}, {"models": ["ridge", "knn"], "splits": ["loso"]})


@empty
def diary_without_an_id(rng: Generator) -> Study:
    return Study(diary(rng).drop(columns=["subject", "time"]), RATING)


@empty
def ratings_and_sensors_that_both_drift(rng: Generator) -> Study:
    rows = diary(rng)
    rows[["label", "x1", "x2"]] += rows[["time"]].to_numpy() / 86_400 / 6
    return Study(rows, RATING | {"time": "time"}, {"models": ["ridge"]})


@empty
def ordered_bands_of_noise(rng: Generator) -> Study:
    rows = diary(rng)
    roles = {"target": {"type": "cut", "column": "label", "at": [4, 5, 6]}}
    return Study(rows.drop(columns="time"), roles, {"models": ["ordinal_logistic", "knn"]})


@real(found=0.9)
def only_peoples_means_differ(rng: Generator) -> Study:
    return Study(diary(rng, between=1.5, people=30), RATING | {"time": "time"}, {"models": ["ridge"]})


@real(found=0.9)
def daily_ups_and_downs(rng: Generator) -> Study:
    return Study(diary(rng, within=0.5), RATING | {"time": "time"}, {"models": ["ridge"], "metrics": ["rmse"]})


@real(found=0.9)
def ten_people_with_clear_levels(rng: Generator) -> Study:
    level = rng.normal(size=10).repeat(14)
    rows = pd.DataFrame(
        {"x0": rng.normal(level, 0.2), "label": rng.normal(level, 0.2), "subject": np.arange(140) // 14}
    )
    return Study(rows, RATING, {"models": ["ridge"], "metrics": ["spearman"]})


@real()
def rmse_with_a_long_tail(rng: Generator) -> Study:
    values = rng.normal(size=(80, 2))
    rows = pd.DataFrame(values).add_prefix("x").assign(label=np.exp(0.5 * values[:, 0] + rng.normal(size=80)))
    return Study(rows, RATING, {"models": ["ridge"], "metrics": ["rmse"]})


@real(found=0.9)
def skewed_scores(rng: Generator) -> Study:
    values = rng.normal(size=(100, 5))
    rows = pd.DataFrame(values).add_prefix("x").assign(label=np.exp(0.5 * values[:, 0] + rng.normal(0, 0.5, 100)))
    return Study(rows, RATING, {"models": ["ridge"], "metrics": ["spearman"]})


# Real effects on classes


@real(found=0.6)
def six_models(rng: Generator) -> Study:
    who, label = np.arange(15).repeat(20), rng.permutation(300) < 150
    values = rng.normal(size=(300, 3)) + rng.normal(0, 0.5, (15, 3))[who]
    values += (rng.normal(0.6, 0.18, 15)[who] * label)[:, None]
    models = ["logistic_regression", "lda", "gaussian_nb", "knn", "decision_tree", "svm"]
    return Study(table(values, label, subject=who, time=np.arange(300) % 20 * 60), {"time": "time"}, {"models": models})


@real(found=0.9)
def rare_stress(rng: Generator) -> Study:
    label = rng.random(1800) < 0.08
    rows = table(rng.normal(size=(1800, 4)) + 0.55 * label[:, None], label, subject=np.arange(1800) // 60)
    return Study(rows, keys={"models": ["logistic_regression"]})


@real(found=0.9)
def clear_groups(rng: Generator) -> Study:
    rows, who = groups(rng, 16, 10, cases=8, own=0, effect=1.6)
    return Study(rows.assign(subject=who), keys={"models": ["lda"], "splits": ["loso"]})


@real(found=0.9)
def five_clear_cases(rng: Generator) -> Study:
    rows, who = groups(rng, 25, 10, cases=5, own=0, effect=1.6)
    return Study(rows.assign(subject=who), keys={"models": ["lda"], "splits": ["loso"]})


@real(found=0.9)
def non_responders(rng: Generator) -> Study:
    who, label = np.arange(15).repeat(40), rng.permutation(600) < 300
    values = rng.normal(size=(600, 3)) + 2.5 * ((rng.random(15) > 0.1)[who] & label)[:, None]
    return Study(table(values, label, subject=who), keys={"models": ["lda"], "metrics": ["accuracy"]})


@real()
def sixteen_people_with_one_label_each(rng: Generator) -> Study:
    rows, who = groups(rng, 16, 10, cases=8, effect=0.8)
    return Study(rows.assign(subject=who), keys={"models": ["logistic_regression"], "splits": ["loso"]})


@real()
def mcc_of_a_tree(rng: Generator) -> Study:
    who, label = np.arange(12).repeat(30), rng.random(360) < 0.5
    values = (
        rng.normal(size=(360, 4)) + rng.normal(0, 0.7, (12, 4))[who] + (rng.exponential(1, 12)[who] * label)[:, None]
    )
    return Study(table(values, label, subject=who), keys={"models": ["decision_tree"], "metrics": ["mcc"]})


@real()
def f1_of_a_rare_class(rng: Generator) -> Study:
    label = rng.random(200) < 0.12
    rows = table(rng.normal(size=(200, 4)) + label[:, None], label)
    return Study(rows, keys={"models": ["gaussian_nb"], "metrics": ["f1_binary"]})


@real(found=0.9)
def survey_with_countries(rng: Generator) -> Study:
    rows = survey(rng, 400)
    return Study(rows, keys={"models": ["logistic_regression"]})


def survey(rng: Generator, size: int) -> pd.DataFrame:
    """Answers that follow one trait, which differs a little by country and occupation."""
    country = rng.choice(12, size, p=np.arange(1, 13) / 78)
    occupation = rng.integers(7, size=size)
    trait = rng.normal(size=size) + np.linspace(-0.4, 0.4, 12)[country * 5 % 12] + 0.1 * (occupation * 3 % 7 - 3)
    items = np.digitize(trait[:, None] + rng.normal(size=(size, 8)), [-1.5, -0.5, 0.5, 1.5])
    words = {"country": np.array(list("ABCDEFGHIJKL"))[country], "job": np.array(list("tuvwxyz"))[occupation]}
    return table(items, trait + rng.normal(0, 0.7, size) > 0, age=rng.integers(18, 70, size), **words)


def clean_table(rng: Generator) -> pd.DataFrame:
    """Independent rows or named people, with correlated, skewed, rounded, derived and worded columns."""
    size, width = int(np.exp(rng.uniform(np.log(60), np.log(3000)))), int(rng.integers(2, 30))
    if rng.random() < 0.25:
        rows = survey(rng, size)
        submitted = START + pd.to_timedelta(rng.exponential(3000, size).cumsum().round(), "s")
        rows = rows.assign(submitted=submitted) if rng.random() < 0.5 else rows
        return rows.sort_values(rng.choice(["age", "country", "label", "job"])) if rng.random() < 0.5 else rows
    factors = rng.normal(size=(size, rng.integers(1, 6)))
    values = factors @ rng.normal(size=(factors.shape[1], width)) * rng.choice([0, 0.5, 1, 3])
    values += (
        rng.normal(size=(size, width)) + rng.choice([0, 3]) * rng.normal(size=(4, width))[rng.integers(4, size=size)]
    )
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    risk = values @ rng.normal(size=width)
    risk = rng.choice([0, 1, 2]) * risk / risk.std() + rng.normal(size=size)
    shapes = [
        lambda x: x,
        np.exp,
        lambda x: (70 + 10 * x).round(),
        lambda x: np.exp(x) / (3 + np.abs(values[:, 0])),
        lambda x: np.maximum(x, 0),
        lambda x: np.digitize(x, [-1, -0.3, 0.3, 1]),
        lambda x: np.where(x > 0.3, "yes", "no"),
    ]
    allowed = [shapes, shapes[:4], shapes[5:]][rng.integers(3)]
    rows = pd.DataFrame({f"x{at}": allowed[rng.integers(len(allowed))](values[:, at]) for at in range(width)})
    rows["label"] = np.digitize(risk, np.quantile(risk, [[0.5], [0.8], [0.33, 0.67]][rng.integers(3)]))
    if rng.random() < 0.3:
        return rows.assign(subject=np.arange(size) % 10)
    return rows.sort_values([["label"], ["x0"], ["label", "x1"]][rng.integers(3)]) if rng.random() < 0.4 else rows
