"""The classic engineering designs, each with its best known value and a column per constraint.

Several versions of each are in print, so each docstring gives the value by which to recognise this one.
"""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Floats, Integer, Ordered, Problem, ProblemSpec, Real, Scores, Space, Values

PLATE = 0.0625  # steel plate is rolled in sixteenths of an inch
ROOT_2 = np.sqrt(2)


class WeldedBeam(ProblemSpec):
    """The cheapest welded cantilever, under seven constraints; the best known costs 1.724852 (Coello 2000)."""

    def build(self, rng: Generator) -> Problem:
        return WeldedBeamProblem()


class WeldedBeamProblem(Problem):
    """In inches and pounds."""

    space = Space(
        {
            "weld_thickness": Real(0.1, 2),
            "weld_length": Real(0.1, 10),
            "bar_height": Real(0.1, 10),
            "bar_thickness": Real(0.1, 2),
        }
    )
    constrained = True
    optimum = 1.724852308597

    def evaluate(self, values: Floats) -> Scores:
        h, length, t, b = values.T
        load = 6000
        overhang = 14
        young = 30e6
        rigidity = 12e6

        radius = np.hypot(length / 2, (h + t) / 2)
        polar_moment = 2 * ROOT_2 * h * length * (length**2 / 12 + ((h + t) / 2) ** 2)
        primary = load / (ROOT_2 * h * length)
        torsional = load * (overhang + length / 2) * radius / polar_moment
        shear = np.sqrt(primary**2 + primary * torsional * length / radius + torsional**2)
        bending = 6 * load * overhang / (b * t**2)
        deflection = 4 * load * overhang**3 / (young * t**3 * b)
        correction = 1 - t / (2 * overhang) * np.sqrt(young / (4 * rigidity))
        buckling_load = 4.013 * young * t * b**3 / (6 * overhang**2) * correction
        bar_cost = 0.04811 * t * b * (overhang + length)

        constraints = [
            shear - 13_600,
            bending - 30_000,
            h - b,
            0.10471 * h**2 + bar_cost - 5,
            0.125 - h,
            deflection - 0.25,
            load - buckling_load,
        ]
        return Scores(1.10471 * h**2 * length + bar_cost, np.column_stack(constraints))


class PressureVessel(ProblemSpec):
    """The cheapest cylinder with round heads, under four constraints; the best costs 6059.714 (Sandgren 1990)."""

    continuous: bool = Field(False, description="Allow plates of any thickness, as many papers do; then 5885.333.")

    def build(self, rng: Generator) -> Problem:
        return PressureVesselProblem(self.continuous)


class PressureVesselProblem(Problem):
    """In inches."""

    constrained = True

    def __init__(self, continuous: bool) -> None:
        plate = Real(PLATE, 99 * PLATE) if continuous else Ordered([PLATE * count for count in range(1, 100)])
        self.space = Space({"shell": plate, "head": plate, "radius": Real(10, 200), "length": Real(10, 200)})
        self.optimum = 5885.332773616 if continuous else 6059.714335048

    def evaluate(self, values: Floats) -> Scores:
        shell, head, radius, length = self.space.by_name(values).values()
        material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
        welding = 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
        volume = np.pi * radius**2 * length + 4 / 3 * np.pi * radius**3
        constraints = [0.0193 * radius - shell, 0.00954 * radius - head, 1_296_000 - volume, length - 240]
        return Scores(material + welding, np.column_stack(constraints))


class Spring(ProblemSpec):
    """The lightest tension spring, under four constraints; the best known weighs 0.01266523 (Arora 1989)."""

    def build(self, rng: Generator) -> Problem:
        return SpringProblem()


class SpringProblem(Problem):
    """In inches."""

    space = Space({"wire_diameter": Real(0.05, 2), "coil_diameter": Real(0.25, 1.3), "coils": Real(2, 15)})
    constrained = True
    optimum = 0.012665232788

    @np.errstate(divide="ignore")  # a wire as thick as the coil bears infinite stress
    def evaluate(self, values: Floats) -> Scores:
        wire, coil, coils = values.T
        deflection = 1 - coil**3 * coils / (71_785 * wire**4)
        shear = (4 * coil**2 - wire * coil) / (12_566 * wire**3 * (coil - wire)) + 1 / (5108 * wire**2) - 1
        surge = 1 - 140.45 * wire / (coil**2 * coils)
        diameter = (wire + coil) / 1.5 - 1
        return Scores((coils + 2) * coil * wire**2, np.column_stack([deflection, shear, surge, diameter]))


class SpeedReducer(ProblemSpec):
    """The lightest gearbox, under eleven constraints; the best known weighs 2994.471 (Golinski 1970)."""

    def build(self, rng: Generator) -> Problem:
        return SpeedReducerProblem()


class SpeedReducerProblem(Problem):
    """In centimetres."""

    space = Space(
        {
            "face_width": Real(2.6, 3.6),
            "module": Real(0.7, 0.8),
            "teeth": Integer(17, 28),
            "length_1": Real(7.3, 8.3),
            "length_2": Real(7.3, 8.3),
            "diameter_1": Real(2.9, 3.9),
            "diameter_2": Real(5.0, 5.5),
        }
    )
    constrained = True
    optimum = 2994.471066146

    def evaluate(self, values: Floats) -> Scores:
        b, m, z, l1, l2, d1, d2 = values.T
        gears = 0.7854 * b * m**2 * (3.3333 * z**2 + 14.9334 * z - 43.0934) - 1.508 * b * (d1**2 + d2**2)
        shafts = 7.4777 * (d1**3 + d2**3) + 0.7854 * (l1 * d1**2 + l2 * d2**2)
        shares_of_limits = [
            27 / (b * m**2 * z),  # the teeth's bending stress
            397.5 / (b * m**2 * z**2),  # and their surface stress
            1.93 * l1**3 / (m * z * d1**4),  # the shafts' deflections
            1.93 * l2**3 / (m * z * d2**4),
            np.sqrt((745 * l1 / (m * z)) ** 2 + 16.9e6) / (110 * d1**3),  # and their stresses
            np.sqrt((745 * l2 / (m * z)) ** 2 + 157.5e6) / (85 * d2**3),
            m * z / 40,  # the proportions
            5 * m / b,
            b / (12 * m),
            (1.5 * d1 + 1.9) / l1,
            (1.1 * d2 + 1.9) / l2,
        ]
        return Scores(gears + shafts, np.column_stack(shares_of_limits) - 1)


class ThreeBarTruss(ProblemSpec):
    """The lightest truss of three bars, each with a limit on its stress; the best has 263.8958 (Nowacki 1974)."""

    def build(self, rng: Generator) -> Problem:
        return ThreeBarTrussProblem()


class ThreeBarTrussProblem(Problem):
    """In centimetres and kilonewtons."""

    space = Space({"outer_area": Real(0, 1), "middle_area": Real(0, 1)})
    constrained = True
    optimum = 263.895843376468

    @np.errstate(divide="ignore", invalid="ignore")  # a bar without area bears infinite stress
    def evaluate(self, values: Floats) -> Scores:
        outer, middle = values.T
        length = 100
        load = 2
        stiffness = ROOT_2 * outer**2 + 2 * outer * middle
        stresses = [(ROOT_2 * outer + middle) / stiffness, middle / stiffness, 1 / (outer + ROOT_2 * middle)]
        return Scores((2 * ROOT_2 * outer + middle) * length, load * np.column_stack(stresses) - 2)


class GearTrain(ProblemSpec):
    """Four gears whose ratio is nearest to 1/6.931; the least squared error is 2.700857e-12 (Sandgren 1990)."""

    def build(self, rng: Generator) -> Problem:
        return GearTrainProblem()


class GearTrainProblem(Problem):
    """The variables are numbers of teeth."""

    space = Space({name: Integer(12, 60) for name in ("driver_1", "driver_2", "follower_1", "follower_2")})
    optimum = (1 / 6.931 - 16 * 19 / (43 * 49)) ** 2

    def evaluate(self, values: Values) -> Floats:
        driver_1, driver_2, follower_1, follower_2 = values.T
        ratio: Floats = driver_1 * driver_2 / (follower_1 * follower_2)
        return (1 / 6.931 - ratio) ** 2
