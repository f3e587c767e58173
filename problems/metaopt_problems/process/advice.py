"""What a search's answer means: the evidence for it, its rivals, and whether to believe the gain."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import chdtrc

from metaopt import Bools, Ints
from metaopt_problems.process.choice import Choice
from metaopt_problems.process.kinematics import converted
from metaopt_problems.process.levels import middle
from metaopt_problems.process.log import Log

RUNNERS_UP = 4
MOST_PLOTTED = 15
FEWEST_RUNS = 5
WIDEST_INTERVAL = 0.4  # beyond it, an interval says little more than "unknown"
SUSPICIOUS = 0.001  # p-value

type Advice = dict[str, Any]


def advise(choice: Choice, answer: Ints | None) -> Advice:
    """The details of one work step. `answer` holds the levels that the search found, if it found any."""
    log = choice.log
    tried = choice.tried
    usual = tried.levels[tried.runs.argmax()]
    advice: Advice = {"step": log.step, "runs": len(log.good), "good": int(log.good.sum()), "tried": len(tried)}
    advice |= {"recommended": None, "runners_up": [], "usual": _entry(choice, usual), "suspects": _suspects(choice)}
    if choice.network:
        advice["network"] = choice.network.edges
    if answer is None:
        return advice | {"verdict": f"no answer: {_obstacle(choice)}"}

    best = _entry(choice, answer)
    advice["recommended"] = best
    rivals = [levels for levels in tried.levels[choice.ranking[:MOST_PLOTTED]] if (levels != answer).any()]
    advice["runners_up"] = [_entry(choice, levels) for levels in rivals]
    advice["gain"] = best["p_good"] - advice["usual"]["p_good"]
    chance = None
    if (answer != usual).any():
        chance = choice.belief_in(answer[None]).chance_above(choice.belief_in(usual[None]))
    return advice | {"chance_better": chance, "verdict": _verdict(choice, best, chance)}


def _obstacle(choice: Choice) -> str:
    """Why a search found no answer."""
    if len(choice.ranking):
        return "search"
    is_within = np.all([column <= 0 for column in choice.limit_constraints(choice.tried.levels)], axis=0)
    return "quality" if is_within.any() else "limits"


def _verdict(choice: Choice, best: dict[str, Any], chance: float | None) -> str:
    """`chance` is that of a gain over the usual setting, or None if that is the answer."""
    if choice.network and choice.bounds[choice.ranking].max(initial=0) > best["interval"][0] + 1e-9:
        return "most run"
    if chance is not None and chance >= 1 - choice.tail and best["runs"] >= FEWEST_RUNS:
        return "better than usual"
    if best["runs"] < FEWEST_RUNS or np.ptp(best["interval"]) > WIDEST_INTERVAL:
        return "too thin"
    if chance is None:
        return "usual"
    return "worse than usual" if chance <= choice.tail else "within noise"


def _entry(choice: Choice, levels: Ints) -> dict[str, Any]:
    pairs = list(zip(choice.settings, levels.tolist(), strict=True))
    runs = choice.tried.of_run == choice.tried.find(levels[None])[0]
    belief = choice.belief_in(levels[None])
    entry: dict[str, Any] = {
        "label": ", ".join(setting.describe(level) for setting, level in pairs),
        "settings": {setting.name: setting.values[level] for setting, level in pairs},
        "ranges": {setting.name: setting.ranges[level] for setting, level in pairs if setting.ranges},
        "value": float(choice.evaluate(levels[None]).objectives[0]),
        "runs": int(runs.sum()),
        "good": int(choice.log.good[runs].sum()),
        "good_by_column": {name: int(meets[runs].sum()) for name, meets in choice.log.meets.items()},
        "p_good": float(belief.mean[0]),
        "interval": belief.quantile(np.array([choice.tail, 1 - choice.tail])).tolist(),
    }
    rates = choice.removal_rates(levels[None])
    if rates is not None:
        entry["removal_rate"] = float(rates[0])
    if choice.log.kinematics:
        entry["kinematics"] = _kinematics(choice.log, entry["settings"], runs)
    return entry


def _kinematics(log: Log, settings: dict[str, Any], runs: Bools) -> dict[str, float]:
    """All speeds and feeds at these `settings`. What is not set stays as it was in their `runs`."""
    typical = {symbol: middle(values[runs] if runs.any() else values) for symbol, values in log.kinematics.items()}
    known = {log.symbols[name]: value for name, value in settings.items() if name in log.symbols}
    for forms in (["d"], ["z"], ["n", "Vc"], ["Vf", "fz"]):  # of speed and feed, one form fixes the other
        if not any(symbol in known for symbol in forms):
            known |= {symbol: typical[symbol] for symbol in forms if symbol in typical}
    return {symbol: float(f"{value:.9g}") for symbol, value in (known | converted(known)).items()}


def _suspects(choice: Choice) -> list[str]:
    """Columns that the config does not name, but that go with both the settings and the quality."""
    outcomes = (choice.tried.of_run, choice.log.good.astype(np.intp))
    labels = {each.name: np.nan_to_num(each.values, nan=-1).astype(np.intp) + 1 for each in choice.log.unnamed}
    return [name for name, own in labels.items() if all(_are_related(own, other) for other in outcomes)]


def _are_related(first: Ints, second: Ints) -> bool:
    """Pearson's chi-squared test."""
    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first, second), 1)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(first)
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(freedom and chdtrc(freedom, (np.square(counts - expected) / expected).sum()) < SUSPICIOUS)


VERDICTS = {
    "better than usual": "The gain of {points:.0f} points over the usual setting is more than noise ({chance} sure).",
    "within noise": "Its {points:+.0f} points against the usual setting may be noise ({chance} sure of a gain).",
    "worse than usual": "It loses {loss:.0f} points against the usual setting, which the limits rule out.",
    "usual": "The log shows nothing better than the usual setting.",
    "most run": "The joint probability rewards being run often; another setting is surer to give good parts.",
    "too thin": "The log is too thin to tell which setting is best; run the first few again before changing anything.",
    "no answer: limits": "No advice: no combination that was tried keeps the limits and the removal rate.",
    "no answer: quality": "No advice: no run within the limits met the quality.",
    "no answer: search": "No advice: the search found none of the allowed combinations; give it a larger budget.",
}


def advice_lines(advice: Advice, confidence: float) -> list[str]:
    """One work step for people to read: a table of the best settings, and the verdict."""
    title = f"{advice['good']:,} of {advice['runs']:,} runs were good, in {advice['tried']:,} combinations"
    lines = [*_table(advice, confidence), *_remarks(advice)]
    return [f"{advice['step']}: {title}" if advice["step"] else title, *(f"  {line}".rstrip() for line in lines)]


def _table(advice: Advice, confidence: float) -> list[str]:
    shown = [("recommended", advice["recommended"])] if advice["recommended"] else []
    shown += [*(("next", entry) for entry in advice["runners_up"][:RUNNERS_UP]), ("usual", advice["usual"])]
    width = max(len(entry["label"]) for _, entry in shown)
    rate_heading = "  removal rate" if "removal_rate" in advice["usual"] else ""
    lines = [f"{'':{width + 13}}  good/runs  P(good)  {confidence:.0%} interval{rate_heading}"]
    for role, entry in shown:
        counts = f"{entry['good']}/{entry['runs']}"
        low, high = entry["interval"]
        figures = f"{counts:>11}  {entry['p_good']:7.0%}  {low:4.0%} to {high:4.0%}"
        rate = f"{entry['removal_rate']:14.4g}" if rate_heading else ""
        lines.append(f"{role:13}{entry['label']:{width}}{figures}{rate}")
    return lines


def _remarks(advice: Advice) -> Iterator[str]:
    best = advice["recommended"]
    rivals = advice["runners_up"]
    points = 100 * advice.get("gain", 0)
    if best and "kinematics" in best:
        yield "That is " + ", ".join(f"{name} {value:.5g}" for name, value in best["kinematics"].items()) + "."
    chance = f"{min(advice.get('chance_better') or 0, 0.99):.0%}"
    yield VERDICTS[advice["verdict"]].format(points=points, loss=-points, chance=chance)
    if best and not best["runs"]:
        yield "This combination was never run; its figures are a guess from each setting's own effect."
    if best and rivals and rivals[0]["value"] > best["value"]:
        yield "The search missed the first of the next best, which scores higher; give it a larger budget."
    for name in advice["suspects"]:
        yield f"{name} goes with both settings and quality; if it is no result, name it in `context` or `confounders`."
