"""A model card for people to read, from the plain data that an export holds."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from stressbench.report.comparison_tables import LEAKY_NOTE, interval, marked
from stressbench.report.table import UNDEFINED, Table, escape_markdown, number

Plain: TypeAlias = Mapping[str, Any]

_CHECKED_BY = {"skops": "Loaded again", "onnx": "Run by onnxruntime", "c": "Compiled and run"}
_HOLD_TRAINING_ROWS = {"knn", "svm", "one_class_svm", "estimator"}


def summary_lines(card: Plain) -> list[str]:
    training = card["training"]
    people = f" from {training['subjects']:,} people" if training["subjects"] else ""
    inputs = f"{len(card['inputs']):,} input{'s' * (len(card['inputs']) > 1)}"
    lines = [
        f"{card['label']} predicts {card['target']} from {inputs}. "
        f"It was fitted on {training['rows']:,} rows{people} of {training['dataset']}.",
        *["SIMULATED DATA: it says nothing about real people."] * training["simulated"],
        _score_sentence(card["scores"][0]),
        _check_sentence(card),
    ]
    if codes := dict.fromkeys(found["code"] for found in card["findings"] if _bears_on(found, card["scores"][0])):
        lines.append(f"The audit found {', '.join(codes)}.")
    if card["smoothing"] and card["stored_as"] != "skops":
        lines.append(
            f"On its own, this file labels single windows. The score includes a mean over the last "
            f"{card['smoothing']['seconds']:g} s, which stressbench predict adds, and your program must."
        )
    return lines


def _bears_on(finding: Plain, score: Plain) -> bool:
    return finding["severity"] != "info" and finding["split"] in (None, score["split"])


def _score_sentence(score: Plain) -> str:
    if score["leaky"]:
        return "No split of its run was clean, so there is no estimate for new people."
    bounds = "" if score["ci_low"] is None else f" (95% CI {interval(score['ci_low'], score['ci_high'])})"
    baselines = " and ".join(f"{_number(mean)} for {name}" for name, mean in score["baselines"].items())
    scored = f"scored {score['metric']} {_number(score['mean'])}{bounds}, against {baselines}."
    if score["new_people"]:
        return f"On new people it {scored}"
    return f"On held-out rows it {scored} Its run did not hold out known people."


def _check_sentence(card: Plain) -> str:
    check = card["check"]
    if check is None:
        return "NOT CHECKED against the original: there was no C compiler."
    rows = f"{check['rows']:,} {'sampled ' * (check['rows'] < card['training']['rows'])}rows"
    difference = check["probability_difference"]
    closeness = "" if difference is None else f", and probabilities differ by at most {difference:.1g}"
    return (
        f"{_CHECKED_BY[card['stored_as']]}, it agrees with the original on {check['agreeing']:,} of {rows} "
        f"({check['agreeing'] / check['rows']:.2%}){closeness}."
    )


def card_page(card: Plain) -> str:
    training = card["training"]
    classes = ", ".join(f"{position} = {name}" for position, name in enumerate(card["classes"]))
    findings = [
        f"{found['severity']}: {found['code']}{f' on {split}' if (split := found['split']) else ''}. {found['message']}"
        for found in card["findings"]
    ]
    sources = {key: training[key] for key in ("run", "citation", "terms", "data_hash", "seed") if training[key] != ""}
    sources |= {"card format": card["format"]} | card["versions"]
    parts = [
        f"# Model card: {escape_markdown(card['label'])}\n",
        _bullets(summary_lines(card)),
        "## Use\n",
        _bullets([f"Classes: {classes}.", *_limits(card)]),
        "## Scores\n",
        _scores_table(card).markdown(),
        "## Audit\n",
        _bullets(findings or ["It found nothing."]),
        "## Inputs\n",
        _inputs_table(card).markdown(),
        "## Windows\n",
        _bullets(_windows(card)),
        "## Model\n",
        _bullets(_settings(card["model"])),
        "## Origin\n",
        _bullets(_settings(sources)),
    ]
    return "\n".join(parts)


def _limits(card: Plain) -> list[str]:
    limits = ["It is a research model, and no medical device. Other sensors, tasks and populations may score lower."]
    if card["stored_as"] != "skops":
        limits.append(
            "ONNX and C take the inputs below as doubles, unscaled and in that order, with NaN for a missing one. "
            "They label single windows: computing features, normalising and smoothing are left to the caller."
        )
    if card["needs_every_input"]:
        limits.append("No input may be missing.")
    if _types_in(card["model"]) & _HOLD_TRAINING_ROWS:
        limits.append("The file may hold training rows. Share it only where the data may be shared.")
    return limits


def _types_in(settings: Plain) -> set[object]:
    return {settings.get("type")}.union(*(_types_in(part) for part in settings.values() if isinstance(part, dict)))


def _scores_table(card: Plain) -> Table:
    scores = card["scores"]
    rows = [
        [
            marked(score["split"], score["leaky"]),
            "yes" if score["new_people"] else "no",
            score["metric"],
            _number(score["mean"]),
            UNDEFINED if score["ci_low"] is None else interval(score["ci_low"], score["ci_high"]),
            *map(_number, score["baselines"].values()),
        ]
        for score in scores
    ]
    notes = ["These score the recipe, fitted anew in each fold. The exported fit has seen every row."]
    notes += [LEAKY_NOTE] * any(score["leaky"] for score in scores)
    header = ["split", "new people", "metric", "mean", "95% CI", *scores[0]["baselines"]]
    return Table("Scores in its run", header, rows, text_columns=3, notes=notes)


def _inputs_table(card: Plain) -> Table:
    rows = [
        [str(position), source["name"], _coding(source), *(f"{source[key]:.4g}" for key in ("low", "median", "high"))]
        for position, source in enumerate(card["inputs"])
    ]
    header = ["position", "input", "unit or coding", "lowest", "median", "highest"]
    return Table("Inputs, and their range in training", header, rows, text_columns=3)


def _coding(source: Plain) -> str:
    if source["categories"] is not None:
        coding = ", ".join(f"{code} = {name}" for code, name in [*enumerate(source["categories"]), (-1, "any other")])
    elif source["ranks"] is not None:
        coding = ", ".join(f"{rank} = {word}" for word, rank in source["ranks"].items())
    elif source["choice"] is not None:
        coding = f"1 where {source['column']} lists {source['choice']}, else 0"
    elif source["questionnaire"] is not None:
        coding = f"the worded answers of the {source['questionnaire']}, from 0"
    else:
        coding = source["unit"] or "as in the training table"
    return coding + (f"; missing: {', '.join(source['missing'])}" if source["missing"] else "")


def _windows(card: Plain) -> list[str]:
    if card["windowing"]:
        return _settings(card["windowing"]["settings"])
    window = card["training"]["window"]
    return [f"It takes a table of features{f' of {window:g} s windows' if window else ''}, and no raw recording."]


def _settings(settings: Plain, above: str = "") -> list[str]:
    lines = []
    for key, value in settings.items():
        if isinstance(value, dict):
            lines += _settings(value, f"{above}{key}.")
        elif value is not None:
            lines.append(f"{above}{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}")
    return lines


def _bullets(lines: list[str]) -> str:
    return "".join(f"- {escape_markdown(line)}\n" for line in lines)


def _number(value: float | None) -> str:
    return UNDEFINED if value is None else number(value)
