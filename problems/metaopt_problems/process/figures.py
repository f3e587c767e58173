"""Quality by setting: the best combinations and the usual one, with their intervals."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from metaopt_problems.process.advice import Advice

COLOURS = {"recommended": "#1f4e8c", "usual": "#c8641b", "others": "0.55"}


def quality_figures(steps: list[Advice], confidence: float) -> dict[str, Figure]:
    """A figure for each work step that has advice, by caption."""
    return {
        "Quality by setting" + (f": {advice['step']}" if advice["step"] else ""): _figure(advice, confidence)
        for advice in steps
        if advice.get("recommended")
    }


def _figure(advice: Advice, confidence: float) -> Figure:
    entries = {entry["label"]: entry for entry in (advice["recommended"], *advice["runners_up"], advice["usual"])}
    roles = {advice[role]["label"]: role for role in ("usual", "recommended")}
    figure = Figure((4.6 + 0.075 * max(map(len, entries)), 1.3 + 0.28 * len(entries)), layout="constrained")
    axes = figure.add_subplot()
    for place, (label, entry) in enumerate(entries.items()):
        colour = COLOURS[roles.get(label, "others")]
        axes.plot(entry["interval"], [place, place], color=colour, lw=2)
        axes.plot(entry["p_good"], place, "o", color=colour, label=roles.get(label))
    axes.set_yticks(range(len(entries)), list(entries), parse_math=False)
    counts = [f"{entry['good']}/{entry['runs']}" for entry in entries.values()]
    axes.secondary_yaxis("right").set_ticks(range(len(entries)), counts)
    axes.set(xlim=(-0.01, 1.01), ylim=(len(entries) - 0.5, -0.5))
    axes.set_xlabel(f"share of good parts, with {confidence:.0%} interval (right: good/runs)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure
