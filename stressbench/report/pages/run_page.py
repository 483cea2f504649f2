"""The page of a run: its first screen, and every section that applies."""

from stressbench.errors import counted
from stressbench.report.pages.headline import first_screen, without_scores
from stressbench.report.pages.page import Page
from stressbench.report.sections import sections
from stressbench.runs.run import Run


def run_page(run: Run) -> Page:
    data = run.manifest.dataset
    sizes = [(len(data.subjects or ()), "subject"), (data.n_rows, "row"), (len(data.features), "feature")]
    counts = [counted(count, noun) for count, noun in sizes if count]
    subtitle = " · ".join(
        [data.about.name, *counts, f"{len(data.classes)} classes of {data.target}" if data.classes else data.target]
    )
    answer = first_screen(run) if run.has_scores else without_scores(run)
    chapters = [section.build(run, answer) for kind in sections.in_order() if (section := kind()).applies(run)]
    page = Page(run.name, subtitle, data.about.simulated, answer, chapters)
    for chart in page.charts:
        chart.mark_simulated(page.simulated)
    return page
