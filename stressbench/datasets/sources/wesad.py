"""WESAD's wrist recordings."""

from pathlib import Path

from pydantic import NonNegativeFloat

from stressbench.datasets.recorded import RecordedCatalogue, Study
from stressbench.datasets.source import datasets
from stressbench.recordings.labellers import Visit
from stressbench.recordings.phases import Phase
from stressbench.settings import Cell, Name, OneOrMore
from stressbench.tables.raw import About

PHASES = {"Base": "baseline", "TSST": "tsst", "Fun": "amusement", "Medi 1": "meditation", "Medi 2": "meditation"}
# The protocol's times are on the chest device's clock, which started this many seconds after the wrist's.
# These are estimates, good to about 15 s.
CHEST_START_S = {
    **{"S2": 1408, "S3": 1016, "S4": 1396, "S5": 1194, "S6": 1160, "S7": 1135, "S8": 1038, "S9": 915},
    **{"S10": 1198, "S11": 1109, "S13": 1182, "S14": 1279, "S15": 1132, "S16": 1296, "S17": 1186},
}


@datasets.register("wesad")
class Wesad(RecordedCatalogue):
    """Wrist recordings of 15 people in the phases baseline, tsst, amusement and meditation.

    By default the classes are `stress` (tsst) and `no stress` (baseline and amusement).
    """

    about = About(
        name="WESAD",
        citation="Schmidt et al. 2018, doi:10.1145/3242969.3242985",
        publisher="Schmidt et al.; the files are a third party's copy",
        terms="reported as scientific, non-commercial use, with credit",
    )

    classes: dict[Name, OneOrMore[Cell]] | None = {"no stress": ["baseline", "amusement"], "stress": ["tsst"]}
    """Merge the phases into these classes. `null` keeps them apart."""

    trim: NonNegativeFloat = 30
    """Seconds to leave out at each end of a phase, whose times are good to about 15 s."""

    def roster(self) -> list[Cell]:
        return list(CHEST_START_S)

    def study(self) -> Study:
        folder = self.fetch() / "wesad"
        visits = [Visit(name, None, folder / name / f"{name}_E4_Data") for name in CHEST_START_S]
        return Study(self.about, visits, lambda visit, _: _phases(folder, str(visit.subject)))


def _phases(folder: Path, subject: str) -> list[Phase[float]]:
    path, offset = folder / subject / f"{subject}_quest.csv", CHEST_START_S[subject]
    rows = {cells[0]: cells[1:] for cells in (line.split(";") for line in path.read_text("utf-8").splitlines())}
    return [
        Phase(PHASES[name], offset + _seconds(start), offset + _seconds(end), path.name)
        for name, start, end in zip(rows["# ORDER"], rows["# START"], rows["# END"], strict=True)
        if name in PHASES
    ]


def _seconds(written: str) -> int:
    """`50.3` is 50 minutes and 30 seconds."""
    minutes, seconds = divmod(round(100 * float(written)), 100)
    return 60 * minutes + seconds
