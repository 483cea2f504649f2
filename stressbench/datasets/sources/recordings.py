"""A lab's own recordings."""

import glob
import re
from pathlib import Path
from zoneinfo import available_timezones

from pydantic import field_validator

from stressbench.datasets.dataset import About
from stressbench.datasets.recorded import RecordedSource, Study, Visit
from stressbench.datasets.source import datasets
from stressbench.errors import UserError, listed, under, unknown
from stressbench.recordings.phases import read_phases
from stressbench.recordings.readers.timestamped import Columns
from stressbench.settings import Cell, ConfigPath, Name, reject
from stressbench.tables.names import plain

_PLACEHOLDER = re.compile(r"\{(subject|visit)\}")


@datasets.register("recordings")
class Recordings(RecordedSource):
    """Device exports and a sheet of phases: Empatica E4, RR intervals, or any timestamped table."""

    example = {"path": "study/{subject}", "labels": "phases.csv"}

    path: ConfigPath
    """Each recording's folder or file, with `{subject}` and perhaps `{visit}` for the parts that vary."""
    labels: ConfigPath
    """A table with the columns subject, start, end, label and perhaps visit."""
    sheet: Name | None = None
    """The sheet of `labels`, where that is a workbook with several."""
    timezone: str | None = None
    """The zone of times that give none, such as `Europe/Amsterdam`."""
    columns: Columns | None = None
    """For timestamped tables: the columns of `time`, `eda`, `bvp`, `ibi`, `temp` and `acc`."""

    @field_validator("path")
    @classmethod
    def _names_the_subject(cls, path: Path) -> Path:
        if "{subject}" not in str(path):
            reject("write `{subject}` where the path names the subject, as in `study/{subject}`.")
        return path

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        if name is None:
            return None
        zones = {zone.casefold(): zone for zone in sorted(available_timezones())}
        return zones.get(name.casefold()) or reject(unknown("time zone", name, zones.values()))

    def layout(self) -> Columns | None:
        return self.columns

    def paths(self) -> list[Path]:
        found = [path for paths in self._find().values() for path in paths]
        return [self.labels, *found, *(file for path in found for file in path.rglob("*.csv"))]

    def study(self) -> Study:
        with under("labels"):
            phases = read_phases(self.labels, self.sheet, self.timezone)
        has_visits = next(iter(phases))[1] is not None
        if "{visit}" in str(self.path) and not has_visits:
            raise UserError(
                f"the path has a {{visit}}, but {self.labels.name} has no such column. Add it.", ("labels",)
            )
        if has_visits and "{visit}" not in str(self.path):
            if len({subject for subject, _ in phases}) < len(phases):
                raise UserError(f"{self.labels.name} lists several visits. Write `{{visit}}` in the path.", ("path",))
            phases = {(subject, None): listed_phases for (subject, _), listed_phases in phases.items()}
        found, excluded = self._find(), set(map(plain, self.exclude_subjects))
        visits = []
        for (subject, name), own in phases.items():
            paths = found.pop((plain(subject), plain("" if name is None else name)), [])
            # An excluded subject's files may be absent or broken, which is often the reason.
            if plain(subject) not in excluded:
                visits.append(Visit(subject, name, self._only(paths, subject, name, own[0].place), own))
        if not visits:
            raise UserError("every subject is excluded. Keep two or more.", ("exclude_subjects",))
        unlisted = [paths[0].name for (subject, _), paths in found.items() if subject not in excluded]
        notes = [f"Left out {listed(unlisted)}, for which {self.labels.name} lists no phases."] if unlisted else []
        notes += [f"Left out the excluded subjects {listed(self.exclude_subjects)}."] if excluded else []
        return Study(About(f"the recordings of {self.labels.name}"), visits, self.timezone, tuple(notes))

    def roster(self) -> list[Cell]:
        with_phases = [subject for subject, _ in read_phases(self.labels, self.sheet, self.timezone)]
        return [*with_phases, *(subject for subject, _ in self._find())]

    def _find(self) -> dict[tuple[str, str], list[Path]]:
        """What the path matches, by subject and visit. Names from the sheet never become part of a path."""
        parts = _PLACEHOLDER.split(str(self.path))
        fixed, roles = parts[::2], parts[1::2]
        pattern = re.escape(fixed[0])
        for at, role in enumerate(roles):
            pattern += (f"(?P={role})" if role in roles[:at] else f"(?P<{role}>[^/]+)") + re.escape(fixed[at + 1])
        found: dict[tuple[str, str], list[Path]] = {}
        wildcard = "*".join(map(glob.escape, fixed))
        names = {name: name for name in glob.glob(wildcard)}  # noqa: PTH207 (the pattern is absolute)
        # An archive stands in for a folder that was never unpacked.
        for archive in glob.glob(f"{wildcard}.zip"):  # noqa: PTH207
            names.pop(archive, None)
            names.setdefault(archive.removesuffix(".zip"), archive)
        for bare, name in sorted(names.items()):
            if (match := re.fullmatch(pattern, bare)) and Path(name) != self.labels:
                key = plain(match["subject"]), plain(match.groupdict().get("visit", ""))
                found.setdefault(key, []).append(Path(name))
        return found

    def _only(self, paths: list[Path], subject: Cell, visit: Cell | None, place: str) -> Path:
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
