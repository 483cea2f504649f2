"""Models that take a scikit-learn estimator's parameters, and what to write for those that they do not take."""

import inspect
from importlib import import_module
from typing import Any, ClassVar

from pydantic import model_validator

from stressbench.components.models.model import Model
from stressbench.settings import reject

HOLDS_OUT_ROWS = "scikit-learn would hold out random rows of the people that it trains on."

REFUSED_EVERYWHERE = {
    "n_jobs": "the run shares out the cores itself. Remove it, and give `--jobs`.",
    "verbose": "the run shows its own progress. Remove it.",
    "warm_start": "each fold starts anew, and a `search` shares the fits that it can. Remove it.",
    "oob_score": "out-of-bag rows belong to people that the forest trains on. Remove it: the splits give the score.",
}


class ScikitLearnParameters(Model):
    """A model whose fields are parameters of a scikit-learn estimator, with the same names and defaults."""

    estimator: ClassVar[str]  # its import path
    #: The estimator's parameters that are left out on purpose, each with the reason and what to write.
    refused: ClassVar[dict[str, str]] = {}

    @classmethod
    def estimator_type(cls) -> Any:
        module, _, name = cls.estimator.rpartition(".")
        return getattr(import_module(module), name)

    @classmethod
    def way_round(cls) -> str:
        return f"Write `type: estimator` and `import_path: {cls.estimator}`, with the parameters under `params`."

    @model_validator(mode="before")
    @classmethod
    def _explain_what_is_left_out(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.keys() <= cls.model_fields.keys():
            return given
        theirs = inspect.signature(cls.estimator_type()).parameters
        left_out = [name for name in given if name in theirs and name not in cls.model_fields]
        for name in left_out:
            # At its default, a parameter asks for what happens anyway.
            if given[name] != theirs[name].default:
                reason = (REFUSED_EVERYWHERE | cls.refused).get(name, f"it is seldom needed. {cls.way_round()}")
                reject(f"`{cls.type}` does not take scikit-learn's `{name}`: {reason}", name)
        return {name: value for name, value in given.items() if name not in left_out}
