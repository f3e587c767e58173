"""What the model-based operators keep between generations."""

from dataclasses import dataclass, field
from typing import Any

from metaopt import Floats


@dataclass
class Cache:
    """What earlier proposals have worked out. Without it, a proposal is as good, and takes longer."""

    parameters: dict[str, Any] = field(default_factory=dict)  # of the kernels, by the model's name
    curvature: Floats | None = None  # of the objective in the numeric genes, with determinant 1
    penalty: Floats | None = None  # for each limit
