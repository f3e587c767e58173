"""A made-up design problem: the cheapest tank that holds 2,000 litres."""

import math
from typing import Any

PRICE = {"steel": 30, "aluminium": 45}


def cost(tank: dict[str, Any]) -> float:
    area = 2 * math.pi * tank["radius"] * (tank["radius"] + tank["height"])
    return float(PRICE[tank["material"]] * area * (1 + 1 / (1 + tank["ribs"])) + 20 * tank["ribs"])


def missing_litres(tank: dict[str, Any]) -> float:
    return float(2000 - 1000 * math.pi * tank["radius"] ** 2 * tank["height"])
