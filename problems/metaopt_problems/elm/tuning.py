"""The search for a hidden layer, as a problem for any optimizer."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from metaopt import Budget, Component, Floats, InputError, Problem, Real, Space, Values
from metaopt_problems.elm import ridge
from metaopt_problems.elm.network import Layers, Network, Scaling, owners
from metaopt_problems.elm.radial import RadialNetwork
from metaopt_problems.elm.samples import Samples
from metaopt_problems.threads import one_thread

NEURONS = 1000
SEARCH_NEURONS = 100  # of those, as many take part in the search
PAPER_NEURONS = 30
SEARCH_SETTINGS = 2000  # the search sees at most so many distinct rows; the output weights see all
ACTIVATIONS_AT_ONCE = 100_000  # what stays in the processor's cache

# Mean and standard deviation of the normal priors on the logarithms.
LOG_RELEVANCE_PRIOR = (0.0, 1.3)
LOG_SCALE_PRIOR = (-0.5, 1.0)
LOG_LINK_PRIOR = (-1.0, 1.5)
PRIOR_WIDTHS = 3.5  # to either side, for the bounds
SCALE, LINK, RIDGE = -3, -2, -1  # the places of these variables, after the relevances


class Method(Component):
    """How an ELM is built and tuned."""

    tune: Literal["relevance", "weights"] = Field(
        "relevance",
        description="relevance: one number per input, a scale, a linear link and the ridge, over random tanh neurons. "
        "weights: every weight and bias in [-1, 1], with sigmoid neurons, as in the ALO-ELM paper.",
    )
    neurons: int | None = Field(
        None, ge=1, le=5000, description="Hidden neurons; left out, 1000 for relevance and 30 for weights."
    )
    fitness: Literal["marginal-likelihood", "training-error"] = Field(
        "marginal-likelihood",
        description="What the search minimises. training-error is the paper's Eq. 16; it rewards overfitting.",
    )
    blend: bool | None = Field(
        None,
        description="Blend with a network in log-log space and, on larger tables, two for fine detail. "
        "Left out, on for relevance and off for weights.",
    )

    @model_validator(mode="after")
    def _check_fitness(self) -> Self:
        if self.fitness == "training-error" and self.tune == "relevance":
            raise InputError("the training error cannot choose a ridge, so it needs `tune: weights`", ("fitness",))
        return self

    def prepared(self, samples: Samples) -> Samples:
        """All rows as the networks take them. Only a relevance can learn how much the group matters."""
        return samples.with_group_input() if self.tune == "relevance" else samples

    def tunings(self, samples: Samples, seed: int) -> list[Tuning]:
        """The searches that one target needs, one for each network of the blend."""
        kind = RelevanceTuning if self.tune == "relevance" else WeightTuning
        blend = self.tune == "relevance" if self.blend is None else self.blend
        if samples.classes or not blend:
            return [kind(self, samples, False, seed)]
        has_logs = samples.y.min() > 0 or (samples.x.min(axis=0)[samples.levels == 0] > 0).any()
        logs = (False, True) if has_logs else (False,)
        return [kind(self, samples, log, seed) for log in logs]


class Tuning(Problem):
    """Candidates are hidden layers, scored on the training rows alone."""

    smooth = False
    untuned: Floats  # the point that stands for no search at all
    detailed: Samples | None = None  # the training rows, if they call for a radial network too
    fixed_ridge: float | None = None  # of the final output weights; None picks the most probable

    def __init__(self, samples: Samples, log: bool, rng: np.random.Generator, neurons: int) -> None:
        self.log = log
        scaling = Scaling.learn(samples, log)
        seen = rng.permutation(len(samples.means.x))[:SEARCH_SETTINGS]
        x, targets, weights = (part[seen] for part in samples.means)
        self.roots = np.sqrt(weights)[:, None] if np.ptp(weights) else None
        self.inputs = scaling.inputs(x)
        self.targets = scaling.targets(targets) * np.sqrt(weights)[:, None]
        self.target_spread = scaling.target_spread
        self.at_once = max(1, ACTIVATIONS_AT_ONCE // (len(x) * (neurons + self.inputs.shape[1])))

    def evaluate(self, values: Values) -> Floats:
        with one_thread():
            return np.concatenate([self.loss(values[rows]) for rows in ridge.blocks(len(values), self.at_once)])

    def hidden(self, layers: Layers) -> Floats:
        """The activations on the training rows, weighted for their replicates."""
        activations = layers.activations(self.inputs)
        if self.roots is not None:
            activations *= self.roots
        return activations

    def network(self, point: Floats, samples: Samples) -> Network:
        """The network that `point` stands for, with its output weights fitted to `samples`."""
        return Network.fit(samples, self.log, self.layers(point[None]), self.fixed_ridge)

    @cached_property
    def radial(self) -> RadialNetwork | None:
        """The network for fine detail that joins this one in the blend, if one does."""
        return None if self.detailed is None else RadialNetwork.learn(self.detailed, self.log)

    def loss(self, values: Values) -> Floats:
        """The fitness of a few candidates."""
        raise NotImplementedError

    def layers(self, values: Values) -> Layers:
        """The hidden layer that each candidate stands for."""
        raise NotImplementedError


class RelevanceTuning(Tuning):
    """Random neurons, stretched along each input. The fitness is the negative log posterior of the stretches."""

    def __init__(self, method: Method, samples: Samples, log: bool, seed: int) -> None:
        rng = np.random.default_rng([seed, log])
        neurons = method.neurons or NEURONS
        self.owner = owners(samples.levels)
        # Weights with heavy tails let some neurons attend to few inputs; that beat normal ones on real tables.
        shape = (len(self.owner), neurons)
        self.directions = rng.standard_normal(shape) * rng.lognormal(0, 0.5, shape)
        self.biases = rng.normal(0, 1.5, neurons)
        super().__init__(samples, log, rng, min(neurons, SEARCH_NEURONS))

        priors = {f"relevance of {name}": LOG_RELEVANCE_PRIOR for name in samples.names}
        priors |= {"scale": LOG_SCALE_PRIOR, "link": LOG_LINK_PRIOR, "ridge": ridge.LOG_RIDGE_PRIOR}
        self.prior_mean, self.prior_deviation = np.array(list(priors.values())).T
        bounds = np.exp(self.prior_mean + np.outer([-PRIOR_WIDTHS, PRIOR_WIDTHS], self.prior_deviation)).T.tolist()
        self.space = Space({name: Real(low, high, log=True) for name, (low, high) in zip(priors, bounds, strict=True)})
        self.untuned = np.exp(self.prior_mean)
        # A hundred random neurons cannot follow the fine structure of a thousand rows, and call it noise.
        is_large = min(len(samples.means.x), neurons) > SEARCH_NEURONS
        if is_large and method.blend is not False and not samples.classes:
            self.detailed = samples
        self.suggested_budget = Budget(evaluations=min(60 * len(priors), 2400))

    def layers(self, values: Values, neurons: int | None = None) -> Layers:
        relevance = values[:, self.owner] / np.sqrt(self.owner[-1] + 1)
        scale = values[:, SCALE, None]
        link = values[:, LINK, None]
        directions = self.directions[:, :neurons]
        biases = self.biases[:neurons]
        weights = np.empty((len(values), len(directions) + 1, len(biases)))
        weights[:, :-1] = (relevance * scale)[:, :, None] * directions
        weights[:, -1] = biases
        return Layers(weights, relevance * link, sigmoid=False)

    def loss(self, values: Values) -> Floats:
        surprise = 0.5 * np.square((np.log(values) - self.prior_mean) / self.prior_deviation).sum(axis=1)
        return np.asarray(self.likelihood_loss(values) + surprise)

    def likelihood_loss(self, values: Values) -> Floats:
        """The negative log marginal likelihood of each candidate."""
        hidden = self.hidden(self.layers(values, SEARCH_NEURONS))
        return ridge.marginal_loss(hidden, self.targets, values[:, RIDGE])


class WeightTuning(Tuning):
    """Eq. 17: every input weight and bias is a variable in [-1, 1]."""

    def __init__(self, method: Method, samples: Samples, log: bool, seed: int) -> None:
        rng = np.random.default_rng([seed, log])
        self.neurons = method.neurons or PAPER_NEURONS
        super().__init__(samples, log, rng, self.neurons)
        rows = [f"w{feature + 1}_" for feature in range(self.inputs.shape[1])] + ["b"]
        self.space = Space({f"{row}{neuron + 1}": Real(-1, 1) for row in rows for neuron in range(self.neurons)})
        self.untuned = rng.uniform(-1, 1, self.space.dimension)
        self.suggested_budget = Budget(evaluations=7200 if len(self.inputs) <= 200 else 3000)
        if method.fitness == "training-error":
            self.fixed_ridge = ridge.VANISHING_RIDGE
        else:  # the ridge is no variable of the paper's, so the search keeps the one that suits a random layer
            hidden = self.hidden(self.layers(self.untuned[None]))[0]
            self.search_ridge = ridge.fit_readout(hidden.__getitem__, self.targets).ridge

    def layers(self, values: Values) -> Layers:
        return Layers(values.reshape(len(values), -1, self.neurons), np.empty((len(values), 0)), sigmoid=True)

    def loss(self, values: Values) -> Floats:
        hidden = self.hidden(self.layers(values))
        if self.fixed_ridge:
            return ridge.training_error(hidden, self.targets) * self.target_spread**2
        return ridge.marginal_loss(hidden, self.targets, np.full(len(values), self.search_ridge))
