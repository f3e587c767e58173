"""A simulated lathe, on which to play the loop of `metaopt suggest`. Its constants are made up.

    python lathe.py sheet.csv

cuts each row of the run sheet, adds the results to trials.csv beside this file, and deletes the sheet.
"""

import csv
import random
import sys
from pathlib import Path

TABLE = Path(__file__).with_name("trials.csv")
COLUMNS = ["Vc", "f", "ap", "insert", "cost", "Ra", "force"]
NOISE = 0.03
# Taylor's constant in m/min, the minutes that a worn edge costs, the nose radius in mm, and a factor on the force.
INSERTS = {"plain": (420, 14, 0.8, 1.0), "coated": (500, 30, 0.8, 0.92), "wiper": (460, 18, 1.2, 1.1)}


def cut(speed: float, feed: float, depth: float, insert: str) -> dict[str, float] | None:
    """The true cost of a part, its roughness in µm and the force in N; None if the insert breaks."""
    taylor, change, radius, bluntness = INSERTS[insert]
    force = 1900 * bluntness * depth * feed**0.75 * (speed / 200) ** -0.12  # Kienzle
    life = (taylor / (speed * (feed / 0.2) ** 0.45 * depth**0.15)) ** 3.5  # Taylor
    minutes = 400 / (speed * feed * depth)
    built_up_edge = 1 + 0.6 / (1 + (speed / 140) ** 6)
    roughness = (0.3 + 32 * feed**2 / radius) * built_up_edge
    return None if force > 2400 else {"cost": 0.4 + minutes * (1 + change / life), "Ra": roughness, "force": force}


def main(sheet: Path) -> None:
    """Cut the rows of a sheet that have no results, and add them to the table."""
    rows = _read(TABLE) if TABLE.exists() else []
    is_table = sheet.resolve() == TABLE.resolve()
    rows += [] if is_table else _read(sheet)
    for number, row in enumerate(rows):
        if row["cost"]:
            continue
        truth = cut(float(row["Vc"]), float(row["f"]), float(row["ap"]), row["insert"])
        noise = random.Random(number)
        row |= {name: f"{value * noise.gauss(1, NOISE):.4g}" for name, value in (truth or {}).items()}
        row["cost"] = row["cost"] or "broke"
        print(", ".join(f"{name} {row[name]}" for name in COLUMNS if row[name]))
    with TABLE.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    if not is_table:
        sheet.unlink()


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
