"""Express a recording's features against that person's own values. No label is read."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from stressbench.errors import UserError
from stressbench.settings import Name, OneOrMore, Settings, reject

FEWEST_WINDOWS = 3
# A spread below this share of the mean is rounding, in a feature that did not change.
FLAT = 1e-7


class Normalisation(Settings):
    """Turn each feature into a z-score, named with `_z` at its end."""

    type: Literal["rest", "trailing", "whole_recording"]
    """What to compare with: a rest period, the recent past, or the whole recording, which includes test data."""
    minutes: Annotated[OneOrMore[Annotated[float, Field(gt=0, le=10_000)]], Field(max_length=5)] = []
    """The length of the rest period (5 by default) or of the past (20). Several pasts give `_z10`, `_z20`."""
    phase: Name | None = None
    """The phase that `rest` starts with. By default it starts with the recording."""
    keep_raw: bool = False
    """Keep the features in their own units too."""

    @property
    def lengths(self) -> list[float]:
        return sorted(set(self.minutes)) or [5 if self.type == "rest" else 20]

    @property
    def seconds(self) -> float:
        return 60 * self.lengths[-1]

    @property
    def needs(self) -> str:
        minutes = f"{self.seconds / 60:g} minutes"
        return {
            "rest": f"{minutes} of rest before the first scored window",
            "trailing": f"the past {minutes}, or as much of them as there is",
            "whole_recording": "the whole recording, test windows and later ones included",
        }[self.type]

    @model_validator(mode="after")
    def _check_keys_apply(self) -> Self:
        if self.phase is not None and self.type != "rest":
            reject("only `type: rest` takes a phase. Remove it.", "phase")
        if self.minutes and self.type == "whole_recording":
            reject("`whole_recording` has no length. Remove it.", "minutes")
        if len(self.lengths) > 1 and self.type == "rest":
            reject("a rest period has one length. Keep one.", "minutes")
        return self

    def apply(self, features: pd.DataFrame, window: float, rest_start: float = 0) -> pd.DataFrame:
        """`features` is indexed by the windows' ends. Windows that begin before a rest period is over are dropped."""
        scores = {}
        if self.type == "trailing":
            for minutes in self.lengths:
                suffix = f"_z{minutes:g}" if len(self.lengths) > 1 else "_z"
                scores[suffix] = _z_scores(features, _past(features, 60 * minutes))
        elif self.type == "rest":
            starts, rest_end = features.index - window, rest_start + self.seconds
            rest = features[(starts >= rest_start) & (features.index <= rest_end)]
            if len(rest) < FEWEST_WINDOWS:
                problem = f"the rest period holds {len(rest)} windows, and needs {FEWEST_WINDOWS}."
                raise UserError(f"{problem} Make it longer.", at=("normalise",))
            features = features[starts >= rest_end]
            scores["_z"] = _z_scores(features, rest)
        else:
            scores["_z"] = _z_scores(features, features)
        raw = [features] if self.keep_raw else []
        return pd.concat([*raw, *(table.add_suffix(suffix) for suffix, table in scores.items())], axis=1)


def _z_scores(features: pd.DataFrame, reference: Any) -> pd.DataFrame:
    """Against a table or a rolling window. A feature that did not vary there scores 0."""
    mean, spread = reference.mean().to_numpy(), reference.std(ddof=0).to_numpy()
    return (features - mean) / np.where(spread > FLAT * np.abs(mean), spread, np.inf)


def averaged(features: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Each window's mean with those that end at most `seconds` before it."""
    return _past(features, seconds).mean().set_axis(features.index) if seconds else features


def _past(features: pd.DataFrame, seconds: float) -> Any:
    ends = pd.to_timedelta(np.round(features.index * 1e6).astype("int64"), unit="us")
    return features.set_axis(ends).rolling(pd.Timedelta(seconds=seconds), closed="both")


def _from_name(written: Any) -> Any:
    if isinstance(written, str):
        return None if written.lower() == "none" else {"type": written}
    return written


AnyNormaliser = Annotated[
    Normalisation | None,
    BeforeValidator(
        _from_name, json_schema_input_type=Normalisation | Literal["rest", "trailing", "whole_recording", "none"] | None
    ),
]
