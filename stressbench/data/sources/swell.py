"""SWELL-KW, rebuilt from its RR series."""

from pathlib import Path

import numpy as np
import pandas as pd

from stressbench.cache import Cache, code_digest, digest
from stressbench.data.catalogue import CatalogueSource
from stressbench.data.dataset import About
from stressbench.data.raw import RawTable
from stressbench.data.rr_windows import Phase, RRSeries, window_frame, window_table
from stressbench.data.source import datasets

# Subject p3's first condition ends at minute 48, which its sheet gives as -117.
MISTYPED_MINUTES = {-117: 48}


@datasets.register("swell")
class Swell(CatalogueSource):
    """Office work under interruptions and time pressure: 411,042 windows of 34 features, from 23 people."""

    about = About(
        name="SWELL-KW",
        citation="Koldijk et al. 2014, The SWELL knowledge work dataset for stress and user modeling research",
        publisher="Koldijk et al.; RR series by Nkurikiyeyezu (Kaggle, qiriro/swell-heart-rate-variability-hrv)",
        terms="reported as CC BY-NC-SA 4.0",
    )

    def read(self, cache: Cache) -> RawTable:
        key = digest([file.sha256 for file in self.files()], code_digest("signals", "data"))
        return window_table(self.about, cache.get_or_compute(key, lambda: window_frame(self.cohort())))

    def cohort(self) -> list[RRSeries]:
        folder = self.fetch() / "swell"
        sheets = pd.read_excel(folder / "labels" / "hrv stress labels.xlsx", sheet_name=None, engine="calamine")
        subjects = [Path(file.name).stem for file in self.files() if file.name.startswith("swell/rri/")]
        cohort = []
        for subject in sorted(subjects, key=lambda name: int(name[1:])):
            seconds, rr_ms = np.loadtxt(folder / "rri" / f"{subject}.txt", unpack=True)
            cohort.append(RRSeries(subject, seconds, rr_ms, _phases(sheets[subject])))
        return cohort


def _phases(sheet: pd.DataFrame) -> list[Phase]:
    minutes = sheet["ElapsedTime"].replace(MISTYPED_MINUTES).groupby(sheet["label"]).agg(["min", "max"])
    return [Phase(label, 60 * first, 60 * last) for label, first, last in minutes.drop("rest").itertuples()]
