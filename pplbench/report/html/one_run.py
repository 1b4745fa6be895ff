"""The report of one run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pplbench.comparison import across_posteriors
from pplbench.record.entry import Entry
from pplbench.record.runs import Run
from pplbench.record.schema import UntimedCell
from pplbench.report import (
    comparison_rows,
    comparison_text,
    error_causes,
    headlines,
    html,
    ranking,
    user_programs,
    verdicts,
    where_text,
)
from pplbench.report.accuracy.section import CostSection
from pplbench.report.accuracy.table import VIEWS
from pplbench.report.figures import changes, flames, posterior, predictive, speed
from pplbench.report.figures.parts import Figure
from pplbench.report.panels import Panel, panels
from pplbench.report.scoreboard import plots, text
from pplbench.report.scoreboard.ratios import SCORED, Scoreboard
from pplbench.workloads import WORKLOADS

# What a user waits for comes first.
FIGURES = {"call": speed.of_calls, "chain": speed.of_chains, "gradient": speed.of_gradients}
IN_ORDER = [WORKLOADS[name] for name in dict.fromkeys([*FIGURES, *WORKLOADS])]
MANY_MODELS = 5


class Report:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs, self.panels = runs, panels(runs)
        self.cells = [cell for panel in self.panels for cell in panel.cells]
        compared = (cell for cell in self.cells if cell.comparison)
        self.compared = sorted(compared, key=lambda cell: comparison_text.urgency(cell.comparison))
        self.accuracy = CostSection(self.panels)
        oldest_first = sorted(runs, key=lambda run: run.when)
        self.scoreboard = board = Scoreboard.of([[*run.cells, *run.untimed] for run in oldest_first])
        self.of_scoreboard = list(plots.figures(board, board.algorithms)) if board else []
        self.overall = list(speed.of_run(self.panels))
        self.of_changes = list(changes.figures(self.compared))
        self.of_flames = list(flames.figures(self.compared))

    def figures(self) -> Iterator[tuple[str, Figure]]:
        """Each with a name for its file."""
        for baseline in self.scoreboard.algorithms if self.scoreboard else ():
            assert self.scoreboard
            yield from (
                (f"{each.name}-{baseline}", each) for each in plots.figures(self.scoreboard, [baseline])
            )
        for panel in self.panels:
            for figure in (*_figures(panel, to_save=True), *self.accuracy.figures(panel.title, VIEWS)):
                yield f"{panel.title}-{figure.name}", figure
        yield from ((figure.name, figure) for figure in (*self.overall, *self.of_changes, *self.of_flames))

    @property
    def leads_with_scoreboard(self) -> bool:
        """A run of a few models, or one that timed calls, is about what a user waits for."""
        return len(self.panels) >= MANY_MODELS and all(cell.workload.times_each_chain for cell in self.cells)

    def title_of(self, posterior: str) -> str:
        """Of the panel that holds it."""
        return next(
            panel.title
            for panel in self.panels
            if panel.title.partition(" (")[0] == posterior.partition(" (")[0]
        )

    def figures_of(self, panel: Panel) -> list[Figure]:
        """Those on the page."""
        return [*_figures(panel, to_save=False), *self.accuracy.figures(panel.title)]

    def page(self, night: str | None = None) -> str:
        """`night` is its name in the dashboard that holds it, if one does."""
        untimed = [cell for panel in self.panels for cell in panel.untimed]
        return html.render(
            "one_run.html",
            report=self,
            night=night,
            headlines=headlines,
            ranking=ranking,
            user_programs=user_programs,
            verdicts=verdicts,
            workloads={
                each.name: each
                for each in IN_ORDER
                if any(panel.under(each.name).latest for panel in self.panels)
            },
            comparison_rows=comparison_rows,
            where_text=where_text,
            board_text=text,
            SCORED=SCORED,
            across_posteriors=[
                each for run in self.runs for each in across_posteriors.regressions(run.cells)
            ],
            has_seeds=any(cell.key.further_seed is not None for run in self.runs for cell in run.cells),
            by_cause=_errors_by_cause(untimed),
            counts=Counter([*map(verdicts.on_a_page, self.cells), *(cell.status for cell in untimed)]),
            machines=Counter(cell.machine for cell in self.cells),
            hardware={cell.hardware for cell in self.cells},
            gpus=dict.fromkeys((cell.gpu.name, cell.gpu.driver) for cell in self.cells if cell.gpu),
            versions=dict.fromkeys((cell.key.ppl, _versions(cell)) for cell in self.cells),
            context=dict.fromkeys(
                comparison_text.shared(cell.key.ppl, cell.comparison) for cell in self.compared
            ),
            settings=[_settings(panel) for panel in self.panels],
            superseded=sum(panel.superseded for panel in self.panels),
        )


def _errors_by_cause(cells: Sequence[UntimedCell]) -> dict[str, list[UntimedCell]]:
    found: dict[str, list[UntimedCell]] = {}
    for cell in cells:
        if cell.status == "error":
            found.setdefault(error_causes.cause(cell.reason), []).append(cell)
    return found


def _figures(panel: Panel, to_save: bool) -> list[Figure]:
    chains = [cell for cell in panel.cells if cell.workload.times_each_chain]
    drawn = [
        *((draw(panel.under(name).cells), panel.under(name).cells) for name, draw in FIGURES.items()),
        (predictive.figures(chains, to_save), chains),
        (posterior.figures(panel.sampled, to_save), panel.sampled),
    ]
    return [replace(each, subject=panel.title, cells=cells) for figures, cells in drawn for each in figures]


def _versions(cell: Entry) -> str:
    packages = {**cell.versions, **{name: str(each) for name, each in cell.software.items() if each.commit}}
    return ", ".join(f"{name} {version}" for name, version in packages.items())


def _settings(panel: Panel) -> dict[tuple[str, str], list[str]]:
    """The PPLs that had each algorithm and settings."""
    users: dict[tuple[str, str], list[str]] = {}
    for cell in panel.cells:
        text = ", ".join(f"{name}={value}" for name, value in cell.settings.items())
        users.setdefault((cell.key.activity, text), []).append(cell.key.label)
    return dict(sorted(users.items()))
