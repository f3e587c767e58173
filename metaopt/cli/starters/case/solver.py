"""Stands in for your solver: it reads a deck, and prints its results as JSON on its last line."""

import json
import sys
from pathlib import Path

MODULUS = 210_000  # MPa
DENSITY = 7.85e-6  # kg per cubic mm

lines = (line.split() for line in Path(sys.argv[1]).read_text().splitlines() if not line.startswith("*"))
deck = {name: float(number) for name, number in lines}
hole_width = deck["width"] - 2 * deck["wall"]
hole_height = deck["height"] - 2 * deck["wall"]
if hole_width <= 0:
    sys.exit("the mesh failed: the walls overlap")

area = deck["width"] * deck["height"] - hole_width * hole_height
inertia = (deck["width"] * deck["height"] ** 3 - hole_width * hole_height**3) / 12
stress = deck["load"] * deck["length"] * deck["height"] / 2 / inertia
deflection = deck["load"] * deck["length"] ** 3 / (3 * MODULUS * inertia)
print(json.dumps({"mass": DENSITY * area * deck["length"], "stress": stress, "deflection": deflection}))
