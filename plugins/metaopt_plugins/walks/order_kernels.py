"""The compiled loops of screened annealing. A move is a kind, a source place and a target place."""

import math

import numpy as np

from metaopt import Floats, Ints
from metaopt.factors.compiler import compiled, outermost

SWAP, INSERT, REVERSE = range(3)
NEIGHBOURS, SUCCESSORS, PRECEDENCE, PLACES = range(4)
LEAST_CHANCE = 0.05  # of each kind of move
NOISE = 0.1  # the variance that no weight explains, in units of a weight's first variance
DRIFT = 1e-4  # the variance that a weight regains with each evaluation, since it holds only near the point
DRIFT_EVERY = 64  # evaluations


@compiled
def origin(kind: int, source: int, target: int, place: int) -> int:
    """Where the item stood that the move brings to `place`."""
    if place < min(source, target) or place > max(source, target):
        return place
    if place == target:
        return source
    if kind == REVERSE:
        return source + target - place
    if kind == INSERT:
        return place + 1 if source < target else place - 1
    return target if place == source else place


@compiled
def pair(view: int, left: int, right: int, n: int) -> int:
    """The term of two items that stand side by side."""
    return min(left, right) * n + max(left, right) if view == NEIGHBOURS else left * n + right


@compiled
def features(view: int, order: Ints, kind: int, source: int, target: int, terms: Ints, signs: Floats) -> int:
    """Write the terms of the view that the move adds or removes, with their signs, and return how many they are."""
    n = len(order)
    low, high = min(source, target), max(source, target)
    terms[0] = n * n + kind * n + high - low  # what such moves do on average
    signs[0] = 1
    count = 1
    if view == PRECEDENCE:
        for first in range(low, high):
            passes_all = kind == REVERSE or first == source or (kind == SWAP and first == target)
            is_passed = kind == SWAP or source == high
            for second in range(first + 1 if passes_all else high, high + 1 if passes_all or is_passed else high):
                a, b = order[first], order[second]
                terms[count] = min(a, b) * n + max(a, b)
                signs[count] = 1 if a < b else -1
                count += 1
        return count

    for place in range(low, high + 1 if view == PLACES else min(high + 2, low + n)):
        if view == PLACES:
            old = order[place] * n + place
            new = order[origin(kind, source, target, place)] * n + place
        elif low + 1 < place < high + (kind == INSERT) and (view == NEIGHBOURS or kind != REVERSE):
            continue  # the pairs inside the stretch stay, or only shift
        else:
            was = now = place % n  # where the second item of the pair stands, before and after the move
            if kind == INSERT and place == low + 1:  # the moved item's pair with the stretch changes ends
                was, now = (place, high) if source < target else (high, place)
            old = pair(view, order[was - 1], order[was], n)
            left, right = origin(kind, source, target, (now - 1) % n), origin(kind, source, target, now)
            new = pair(view, order[left], order[right], n)
        if old != new:
            terms[count], terms[count + 1] = old, new
            signs[count], signs[count + 1] = -1, 1
            count += 2
    if view != PLACES and count <= 9:  # a pair may only have shifted
        for removed in range(1, count, 2):
            for added in range(2, count, 2):
                if terms[removed] == terms[added]:
                    signs[removed] = signs[added] = 0
    return count


@compiled
def forecast(weights: Floats, variances: Floats, terms: Ints, signs: Floats, count: int) -> tuple[float, float]:
    """The mean and the variance of a move's rise."""
    mean = variance = 0.0
    for at in range(count):
        mean += weights[terms[at]] * signs[at]
        variance += variances[terms[at]] * abs(signs[at])
    return mean, variance


@outermost
def propose(
    order: Ints,
    weights: Floats,
    variances: Floats,
    scales: Floats,
    errors: Floats,
    successes: Floats,
    draws: Floats,
    temperature: float,
    optimism: float,
) -> tuple[Ints, Floats, Floats]:
    """For each row of draws, the first move that may be accepted, or else the one that comes nearest.

    Returns the moves, the rise up to which each is accepted, and the keys of the permutations that they lead to.
    """
    n = len(order)
    view = 0
    for other in range(len(errors)):
        view = other if errors[other] < errors[view] else view
    swap_rate = successes[0, SWAP] / successes[1, SWAP]
    insert_rate = successes[0, INSERT] / successes[1, INSERT]
    total_rate = swap_rate + insert_rate + successes[0, REVERSE] / successes[1, REVERSE] + 1e-300
    swaps = LEAST_CHANCE + (1 - 3 * LEAST_CHANCE) * swap_rate / total_rate
    inserts = LEAST_CHANCE + (1 - 3 * LEAST_CHANCE) * insert_rate / total_rate

    terms, signs = np.empty(n * n + 9, np.intp), np.empty(n * n + 9)
    moves, allowances, keys = np.empty((len(draws), 3), np.intp), np.empty(len(draws)), np.empty((len(draws), n))
    for row in range(len(draws)):
        nearest = math.inf
        for turn in range(draws.shape[1]):
            draw = draws[row, turn]
            kind = SWAP if draw[0] < swaps else INSERT if draw[0] < swaps + inserts else REVERSE
            source = int(draw[1] * n)
            target = (source + 1 + int(draw[2] * (n - 1))) % n
            allowance = -temperature * math.log1p(-draw[3])  # Metropolis's rule, drawn in advance
            count = features(view, order, kind, source, target, terms, signs)
            mean, variance = forecast(weights[view], variances[view], terms, signs, count)
            excess = mean - optimism * math.sqrt(variance * scales[view]) - allowance
            if excess < nearest or not turn:
                nearest = excess
                moves[row, 0], moves[row, 1], moves[row, 2] = kind, source, target
                allowances[row] = allowance
            if excess < 0:
                break
        for place in range(n):
            keys[row, order[origin(moves[row, 0], moves[row, 1], moves[row, 2], place)]] = (place + 0.5) / n
    return moves, allowances, keys


@outermost
def learn(
    order: Ints,
    weights: Floats,
    variances: Floats,
    scales: Floats,
    errors: Floats,
    successes: Floats,
    moves: Ints,
    rises: Floats,
    seen: int,
) -> None:
    """Update every view by a Kalman step with a diagonal covariance; `seen` moves were learned before these."""
    n = len(order)
    terms, signs = np.empty(n * n + 9, np.intp), np.empty(n * n + 9)
    for row in range(len(moves)):
        kind = moves[row, 0]
        for view in range(len(errors)):
            count = features(view, order, kind, moves[row, 1], moves[row, 2], terms, signs)
            mean, variance = forecast(weights[view], variances[view], terms, signs, count)
            variance += NOISE
            surprise = rises[row] - mean
            errors[view] += 0.005 * (abs(surprise) - errors[view])
            scale = surprise**2 / variance
            is_outlier = seen > 50 and scale > 9 * scales[view] > 0
            scales[view] += 0.02 * ((9 * scales[view] if is_outlier else scale) - scales[view])
            for at in range(count):
                gain = variances[view, terms[at]] / variance * signs[at]
                weights[view, terms[at]] += gain * surprise
                variances[view, terms[at]] *= 1 - abs(gain) / 2  # half, as the weights' errors are not independent
            if (seen + row) % DRIFT_EVERY == 0:
                for term in range(variances.shape[1]):
                    variances[view, term] += DRIFT_EVERY * DRIFT * (1 - variances[view, term])
        for each in range(3):
            successes[0, each] = 0.999 * successes[0, each] + (each == kind and rises[row] < 0)
            successes[1, each] = 0.999 * successes[1, each] + (each == kind)
