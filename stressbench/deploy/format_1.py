"""Exported models of format 1."""

import re
from typing import Any

from stressbench.components.models.knn import Knn

_BAND_FEATURES = re.compile(r"hrv_(vlf|lf|hf|total)_")


def upgrade_card(card: dict[str, Any]) -> dict[str, Any]:
    """Its headline was left to the reader, and its windows were made by one of two recipes."""
    first, windowing = card["scores"][0], card["windowing"]
    codes = {finding["code"] for finding in card["findings"] if finding["split"] == first["split"]}
    headline = first | {
        "model": card["label"],
        "score": first["mean"],
        "skill": "no-skill" not in codes,
        "confounds": ["time_only"] if "time-confound" in codes else [],
        "unchecked": ["The card has the audit of its run's best model only. Run and export it again."],
    }
    if windowing and windowing["recipe"] == "swell":
        windowing["settings"] |= {"signals": ["swell"], "reader": "rr_series"}
    elif windowing:
        windowing["first_band_powers"] = any(_BAND_FEATURES.match(own["column"]) for own in card["inputs"])
    return card | {"headline": None if first["leaky"] else headline}


def upgrade_classifier(part: Any) -> Any:
    """Our k-NN was stored as scikit-learn's, with a mark. That class has no public name for its training rows."""
    if not getattr(part, "shares_ties_", False):
        return part
    rows = {"features": part._fit_X, "labels": part._y, "n_classes": len(part.classes_), "norm": part.p}
    return Knn.restore(rows | {"neighbours": part.n_neighbors, "by_distance": part.weights == "distance"})
