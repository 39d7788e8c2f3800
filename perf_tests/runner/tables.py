"""The figures as Markdown tables."""

from collections.abc import Iterable, Sequence

from .gaps import Gap
from .results import TIME, Result
from .scaling import RANK_COUNTS, Projection
from .scores import Score

Cell = str | float | None


def text_of(value: Cell) -> str:
    if isinstance(value, str):
        return value
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def percent(share: float | None) -> Cell:
    return None if share is None else f"{share:.0%}"


def table(header: list[str], rows: Iterable[Sequence[Cell]]) -> str:
    """Nothing if there are no rows."""
    lines = [header, *([text_of(value) for value in row] for row in rows)]
    if len(lines) == 1:
        return ""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def results_table(results: list[Result]) -> str:
    def notes(result: Result) -> str:
        counters = (f"{key} {text_of(value)}" for key, value in result.figures.items() if key != TIME)
        return f"FAILED: {result.error}" if result.error else ", ".join(counters)

    return table(
        ["program", "ranks", "benchmark", TIME, "counters"],
        ((r.peer or r.program, r.ranks, r.name, r.figures.get(TIME), notes(r)) for r in results),
    )


def scores_table(scores: list[Score]) -> str:
    def row(s: Score) -> Sequence[Cell]:
        return s.title, s.unit, s.keel, s.peer, s.peer_figure, s.ratio, s.goal, s.verdict

    return table(
        ["work", "unit", "Keel", "peer", "its figure", "ratio", "target", "", "of ceiling", "peak MB"],
        ((*row(s), percent(s.share_of_ceiling), s.peak_mb) for s in scores),
    )


def scaling_table(projections: list[Projection]) -> str:
    return table(
        ["model of weak scaling", "step us", "local us", "exposed us", *(f"{count} ranks" for count in RANK_COUNTS)],
        ((p.name, p.step_us, p.local_us, p.exposed_us, *map(percent, p.efficiencies)) for p in projections),
    )


def gaps_table(gaps: list[Gap]) -> str:
    return table(
        ["case", "unit", "figure", "tuned neighbour", "its figure", "share of its speed"],
        ((g.name, g.unit, g.figure, g.tuned, g.tuned_figure, percent(g.share)) for g in gaps),
    )
