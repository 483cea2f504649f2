"""A feature's column, once its cells are read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stressbench.arrays import Vector
from stressbench.cache import digest
from stressbench.tables.decoders import Categories, Decoder, Numbers


@dataclass(frozen=True, eq=False)
class Column:
    """A feature. NaN means missing; a text column holds positions in its `categories`."""

    name: str
    values: Vector
    decoder: Decoder = field(default_factory=Numbers)
    choice_of: str | None = None  # the column whose cells list choices; this one is named `column=choice`
    unit: str | None = None  # where stressbench computed it

    @property
    def categories(self) -> Sequence[str] | None:
        return self.decoder.categories if isinstance(self.decoder, Categories) else None

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.name, self.categories, self.values)

    @property
    def width(self) -> int:
        """How many features it becomes."""
        return len(self.categories) if self.categories else 1

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())
