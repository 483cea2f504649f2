"""The Stress-Predict recordings."""

import pandas as pd

from stressbench.datasets.recorded import RecordedCatalogue, Study
from stressbench.datasets.source import datasets
from stressbench.recordings.labellers import Visit
from stressbench.recordings.phases import Phase
from stressbench.settings import Cell, Name, OneOrMore
from stressbench.tables.raw import About

# The dataset's own tag files are wrong for four people, so the phases are the runs of its per-second labels.
LABELS = "Processed_data/Improved_All_Combined_hr_rsp_binary.csv"
PHASES = ("baseline", "stroop", "rest", "interview", "rest", "hyperventilation", "recovery")


@datasets.register("stress_predict")
class StressPredict(RecordedCatalogue):
    """Wrist recordings of 34 people in the phases baseline, stroop, interview, hyperventilation, rest and recovery.

    By default the classes are `stress` (the three tasks) and `no stress` (baseline, and the rests between the tasks).
    """

    about = About(
        name="Stress-Predict",
        citation="Iqbal et al. 2022, doi:10.3390/s22218135",
        publisher="Iqbal et al.",
        terms="MIT licence",
    )

    classes: dict[Name, OneOrMore[Cell]] | None = {
        "no stress": ["baseline", "rest"],
        "stress": ["stroop", "interview", "hyperventilation"],
    }
    """Merge the phases into these classes. `null` keeps them apart."""

    def roster(self) -> list[Cell]:
        return [f"S{number:02}" for number in range(1, 36)]  # S01 has no labels

    def study(self) -> Study:
        folder = self.fetch() / "stress_predict"
        phases = {}
        for number, rows in pd.read_csv(folder / LABELS).groupby("Participant"):
            seconds = rows["Time(sec)"]
            edges = pd.to_datetime([*seconds[rows["Label"].diff() != 0], seconds.iloc[-1]], unit="s", utc=True)
            phases[f"S{number:02}"] = [
                Phase(*phase, LABELS) for phase in zip(PHASES, edges[:-1], edges[1:], strict=True)
            ]
        visits = [Visit(name, None, folder / "Raw_data" / name) for name in phases]
        return Study(self.about, visits, lambda visit, _: phases[str(visit.subject)])
