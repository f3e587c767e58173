"""Recipes for few evaluations and for constraints."""

from metaopt import Recipe, Size
from metaopt_plugins.models.search import ModelSearch
from metaopt_plugins.starts.sampling import LatinHypercube

MODEL_SEARCH = Recipe(
    name="model-search",
    about="Gaussian processes of the objective and the constraints choose each point, for objectives that are slow.",
    population=Size(base=2, per_variable=1),
    start=[LatinHypercube()],
    steps=[ModelSearch()],
)
