"""The methods of the two papers."""

from metaopt import Recipe
from metaopt_plugins.antlion import AntlionWalk
from metaopt_plugins.moves.beetle import AntennaSearch, Detection
from metaopt_plugins.selection.survival import KeepBest, KeepBetter
from metaopt_plugins.starts.chaotic import ChaoticInit

_BAS_SOURCE = """
    "An Algorithm for Optimizing the Process Parameters of the Spindle Process of Universal CNC Machine Tools Based
    on the Most Probable Explanation of Bayesian Networks", section 3."""

BAS_MPE = Recipe(
    name="bas-mpe",
    about="Beetle antennae search from a chaotic start, with short moves and the better parent kept.\n" + _BAS_SOURCE,
    population=100,
    start=[ChaoticInit()],
    steps=[KeepBetter(steps=[AntennaSearch()]), Detection()],
)

BAS_MPE_LITERAL = Recipe(
    name="bas-mpe-literal",
    about="BAS-MPE to the letter: a uniform start, moves of any length, and no parent kept.\n" + _BAS_SOURCE,
    population=100,
    start=[ChaoticInit(plausible=False, uniform=False)],
    steps=[AntennaSearch(reach=None), Detection(reach=None, exponent=0.5)],
)

ALO = Recipe(
    name="alo",
    about="""The ant lion optimizer: random walks in shrinking traps.

    Mirjalili 2015, as in Zhang, "Tool Cutting Force Prediction Model Based on ALO-ELM Algorithm", section 2.2.""",
    population=80,
    steps=[KeepBest(copies="costs", steps=[AntlionWalk()])],
    prior=True,
)
