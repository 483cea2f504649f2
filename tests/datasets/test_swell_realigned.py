import numpy as np
import pandas as pd

from stressbench.datasets.sources.swell import SHEET_AHEAD_S, Swell


def test_realigned_phases_hold_the_heart_rates_that_the_sheet_gives_them(real_data):
    sheets = pd.read_excel(real_data / "swell/labels/hrv stress labels.xlsx", sheet_name=None, engine="calamine")

    def errors(labels):
        for series in Swell(labels=labels).cohort():
            rates = sheets[series.subject].query("30 < HR < 200").groupby("label")["HR"].agg(["mean", "count"])
            for phase in series.phases:
                inside = (series.seconds >= phase.start) & (series.seconds < phase.end)
                if inside.any() and rates["count"].get(phase.label, 0) >= 15:
                    yield abs(np.mean(60_000 / series.rr_ms[inside]) - rates["mean"][phase.label])

    assert sum(map(len, SHEET_AHEAD_S.values())) == 44
    assert np.mean([*errors("realigned")]) < np.mean([*errors("published")]) / 2
