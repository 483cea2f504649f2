"""A lab's own recordings."""

import glob
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import field_validator

from stressbench.datasets.recorded import RecordedSource, Study
from stressbench.datasets.source import datasets
from stressbench.errors import UserError, listed, under
from stressbench.recordings.labellers import Labeller, Visit, labellers
from stressbench.recordings.phases import Phase, Zone
from stressbench.recordings.pipeline import OwnFilesPipeline
from stressbench.settings import Cell, ConfigPath, Name, reject
from stressbench.signals.recording import Recording
from stressbench.tables.names import plain
from stressbench.tables.raw import About

_PLACEHOLDER = re.compile(r"\{(subject|visit)\}")


@datasets.register("recordings")
class Recordings(OwnFilesPipeline, RecordedSource):
    """Device exports and a sheet of phases: Empatica E4, RR intervals, or any timestamped table."""

    example = {"path": "study/{subject}", "labels": "phases.csv"}

    path: ConfigPath
    """Each recording's folder or file, with `{subject}` and perhaps `{visit}` for the parts that vary."""
    labels: Annotated[Labeller, labellers]
    """A table with the columns subject, start, end, label and perhaps visit; or a labeller, as a mapping."""
    sheet: Name | None = None
    """The sheet of `labels`, where that is a workbook with several."""
    timezone: Zone | None = None
    """The zone of times that give none, such as `Europe/Amsterdam`."""

    @field_validator("path")
    @classmethod
    def _names_the_subject(cls, path: Path) -> Path:
        if "{subject}" not in str(path):
            reject("write `{subject}` where the path names the subject, as in `study/{subject}`.")
        return path

    @field_validator("labels", mode="before", json_schema_input_type=str | Annotated[Labeller, labellers])
    @classmethod
    def _a_path_names_a_sheet(cls, written: Any) -> Any:
        return {"type": "sheet", "path": written} if isinstance(written, str | Path) else written

    def _labeller(self) -> Labeller:
        """A labeller that leaves one of these keys unset takes the dataset's."""
        unset = [key for key in ("sheet", "encoding", "timezone") if getattr(self.labels, key, "") is None]
        return self.labels.updated({key: getattr(self, key) for key in unset})

    def paths(self) -> list[Path]:
        found = [visit.path for own in self._find().values() for visit in own]
        return [*self.labels.paths(), *found, *(file for path in found for file in path.rglob("*.csv"))]

    def study(self) -> Study:
        labeller, found, excluded = self._labeller(), self._find(), set(map(plain, self.exclude_subjects))
        with under("labels"):
            expected = labeller.expected()
        if expected is None:
            expected = {(own[0].subject, own[0].name): own[0].path.name for own in found.values()}
        if not expected:
            raise UserError(f"no recording matches {self.path}. Check the path.", ("path",))
        self._check_visits(list(expected), labeller.title)
        visits, labelled_as = [], {}
        for (subject, name), place in expected.items():
            shown = name if "{visit}" in str(self.path) else None
            matches = found.pop((plain(subject), plain("" if shown is None else shown)), [])
            # An excluded subject's files may be absent or broken, which is often the reason.
            if plain(subject) not in excluded:
                visits.append(Visit(subject, shown, self._only(matches, subject, shown, place)))
                labelled_as[visits[-1]] = replace(visits[-1], name=name)
        if not visits:
            raise UserError("every subject is excluded. Keep two or more.", ("exclude_subjects",))
        unlisted = [own[0].path.name for (subject, _), own in found.items() if subject not in excluded]
        notes = labeller.notes()
        notes += [f"Left out {listed(unlisted)}, for which {labeller.title} lists no phases."] if unlisted else []
        notes += [f"Left out the excluded subjects {listed(self.exclude_subjects)}."] if excluded else []

        def phases_of(visit: Visit, recording: Recording) -> Sequence[Phase[Any]]:
            return labeller.phases(labelled_as[visit], recording)

        return Study(About(f"the recordings of {labeller.title}"), visits, phases_of, self.timezone, tuple(notes))

    def _check_visits(self, labelled: list[tuple[Cell, Cell | None]], labels: str) -> None:
        if "{visit}" in str(self.path):
            if labelled[0][1] is None:
                raise UserError(f"the path has a {{visit}}, but {labels} has no such column. Add it.", ("labels",))
        elif len({subject for subject, _ in labelled}) < len(labelled):
            raise UserError(f"{labels} lists several visits. Write `{{visit}}` in the path.", ("path",))

    def roster(self) -> list[Cell]:
        with_phases = [subject for subject, _ in self._labeller().expected() or ()]
        return [*with_phases, *(subject for subject, _ in self._find())]

    def _find(self) -> dict[tuple[str, str], list[Visit]]:
        """What the path matches, by subject and visit. Names from the sheet never become part of a path."""
        parts = _PLACEHOLDER.split(str(self.path))
        fixed, roles = parts[::2], parts[1::2]
        pattern = re.escape(fixed[0])
        for at, role in enumerate(roles):
            pattern += (f"(?P={role})" if role in roles[:at] else f"(?P<{role}>[^/]+)") + re.escape(fixed[at + 1])
        found: dict[tuple[str, str], list[Visit]] = {}
        wildcard = "*".join(map(glob.escape, fixed))
        names = {name: name for name in glob.glob(wildcard)}  # noqa: PTH207 (the pattern is absolute)
        # An archive stands in for a folder that was never unpacked.
        for archive in glob.glob(f"{wildcard}.zip"):  # noqa: PTH207
            names.pop(archive, None)
            names.setdefault(archive.removesuffix(".zip"), archive)
        for bare, name in sorted(names.items()):
            if (match := re.fullmatch(pattern, bare)) and Path(name) not in self.labels.paths():
                key = plain(match["subject"]), plain(match.groupdict().get("visit", ""))
                found.setdefault(key, []).append(Visit(match["subject"], match.groupdict().get("visit"), Path(name)))
        return found

    def _only(self, found: list[Visit], subject: Cell, visit: Cell | None, place: str) -> Path:
        paths = [own.path for own in found]
        if len(paths) == 1:
            return paths[0]
        if paths:
            raise UserError(f"{place}: subject {subject} could be any of {listed(paths)}. Rename one.", ("path",))
        expected = str(self.path).replace("{subject}", str(subject)).replace("{visit}", str(visit))
        raise UserError(
            f"{place}: subject {subject} has no recording at {expected}. "
            "Check the name and the path, or list the subject under `exclude_subjects`.",
            at=("path",),
        )
