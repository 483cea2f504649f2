"""Express a recording's features against that person's own values. No label is read."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from stressbench.errors import UserError
from stressbench.settings import Name, Settings, reject

SUFFIX = "_z"
FEWEST_REST_WINDOWS = 3
# A spread below this share of the mean is rounding, in a feature that did not change.
FLAT = 1e-7


class Normalisation(Settings):
    """Turn each feature into a z-score, named with `_z` at its end."""

    type: Literal["rest", "trailing", "whole_recording"]
    """What to compare with: a rest period, the recent past, or the whole recording, which includes test data."""
    minutes: Annotated[float, Field(gt=0, le=10_000)] | None = None
    """The length of the rest period (5 by default) or of the past (20)."""
    phase: Name | None = None
    """The phase that `rest` starts with. By default it starts with the recording."""
    keep_raw: bool = False
    """Keep the features in their own units too."""

    @property
    def seconds(self) -> float:
        return 60 * (self.minutes or (5 if self.type == "rest" else 20))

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
        if self.minutes is not None and self.type == "whole_recording":
            reject("`whole_recording` has no length. Remove it.", "minutes")
        return self

    def apply(self, features: pd.DataFrame, window: float, rest_start: float = 0) -> pd.DataFrame:
        """`features` is indexed by the windows' ends. Windows that begin before a rest period is over are dropped."""
        if self.type == "trailing":
            past = _past(features, self.seconds)
            mean, spread = past.mean().to_numpy(), past.std(ddof=0).to_numpy()
        else:
            reference = features
            if self.type == "rest":
                starts, rest_end = features.index - window, rest_start + self.seconds
                reference = features[(starts >= rest_start) & (features.index <= rest_end)]
                features = features[starts >= rest_end]
                if len(reference) < FEWEST_REST_WINDOWS:
                    problem = f"the rest period holds {len(reference)} windows, and needs {FEWEST_REST_WINDOWS}."
                    raise UserError(f"{problem} Make it longer.", at=("normalise",))
            mean, spread = reference.mean().to_numpy(), reference.std(ddof=0).to_numpy()
        scores = ((features - mean) / np.where(spread > FLAT * np.abs(mean), spread, np.inf)).add_suffix(SUFFIX)
        return pd.concat([features, scores], axis=1) if self.keep_raw else scores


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


AnyNormalisation = Annotated[
    Normalisation | None,
    BeforeValidator(
        _from_name, json_schema_input_type=Normalisation | Literal["rest", "trailing", "whole_recording", "none"] | None
    ),
]
