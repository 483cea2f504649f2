"""`audit.json`: what the audit found."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from stressbench.config.experiment import AuditCode

Severity: TypeAlias = Literal["error", "warning", "info"]


@dataclass(frozen=True)
class Finding:
    code: AuditCode
    severity: Severity
    split: str | None  # None where it concerns the data, whatever the split
    message: str

    @property
    def is_leak(self) -> bool:
        """Whether people, windows or copied rows lie on both sides of the split."""
        crosses = self.code == "duplicate-rows" and self.severity == "error"
        return crosses or self.code in ("subject-overlap", "window-overlap")


def leaky_splits(findings: Iterable[Finding]) -> set[str]:
    return {finding.split for finding in findings if finding.is_leak and finding.split is not None}
