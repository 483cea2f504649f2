"""The sections of a run's report. Every module here is searched for them."""

from abc import ABC, abstractmethod

from stressbench.registry import Registered, Registry
from stressbench.report.pages.page import Answer, Chapter
from stressbench.runs.run import Run

__all__ = ["Answer", "Chapter", "Section", "sections"]


class Section(Registered, ABC):
    """`position` gives its place on the page."""

    def applies(self, run: Run) -> bool:
        return run.has_scores

    @abstractmethod
    def build(self, run: Run, first_screen: Answer) -> Chapter: ...


sections: Registry[Section] = Registry("section", __name__)
