import gzip
import math

import numpy as np
import pytest

import metaopt
from metaopt import InputError
from metaopt_problems.tsp import Tsp

TRIANGLE = """NAME : triangle
COMMENT : made up
TYPE : TSP
DIMENSION : 3
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 3.0e+00 0
3 0 4.4
EOF
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="cities.tsp"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Tsp(data=tmp_path / name).problem

    return read


def length(problem, tour):
    return problem.evaluate(np.array([tour]))[0]


def coordinates(kind, places):
    lines = [" ".join(map(str, [city, *place])) for city, place in enumerate(places, 1)]
    return "\n".join([f"DIMENSION: {len(places)}", f"EDGE_WEIGHT_TYPE: {kind}", "NODE_COORD_SECTION", *lines])


@pytest.mark.parametrize(
    ("kind", "place", "distance"),
    [
        ("EUC_2D", (1.5, 2), 3),  # a half rounds up
        ("EUC_2D", (1, 1), 1),
        ("CEIL_2D", (1, 1), 2),
        ("ATT", (10, 0), 4),
        ("ATT", (30, 10), 10),
        ("MAN_2D", (1.3, -2.3), 4),
        ("MAX_2D", (1.3, -2.6), 3),
        ("EUC_3D", (2, 3, 6), 7),
        ("MAN_3D", (2, 3, -6), 11),
        ("MAX_3D", (2, 3, -6), 6),
    ],
)
def test_each_metric_by_hand(read, kind, place, distance):
    problem = read(coordinates(kind, [[0] * len(place), place]))
    assert length(problem, [0, 1]) == 2 * distance


def geographical(p, q):
    """TSPLIB's own formula."""
    lat_p, long_p, lat_q, long_q = (3.141592 * (int(x) + 5 * (x - int(x)) / 3) / 180 for x in (*p, *q))
    q1, q2, q3 = math.cos(long_p - long_q), math.cos(lat_p - lat_q), math.cos(lat_p + lat_q)
    return int(6378.388 * math.acos(min(0.5 * ((1 + q1) * q2 - (1 - q1) * q3), 1)) + 1)


def test_geographical_distances_are_those_of_the_formula(read):
    places = np.random.default_rng(0).uniform((-89, -179), (89, 179), (200, 2)).round(2)
    pairs = np.indices((200, 200)).reshape(2, -1).T
    expected = [2 * geographical(places[a], places[b]) for a, b in pairs]
    assert read(coordinates("GEO", places)).evaluate(pairs).tolist() == expected


def explicit(layout, numbers, count=4, kind="TSP"):
    header = f"TYPE: {kind}\nDIMENSION: {count}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    return f"{header}EDGE_WEIGHT_SECTION\n{numbers}\nDISPLAY_DATA_SECTION\n1 0 0\nEOF"


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "0 1 2 3 1 0\n4 5 2 4 0 6 3 5 6 0"),
        ("UPPER_ROW", "1 2 3\n4 5\n6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2\n4 0 3 5 6\n0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_every_layout_gives_the_same_matrix(read, layout, numbers):
    matrix = read(explicit(layout, numbers)).distances()
    assert matrix.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def test_an_asymmetric_tour_has_a_direction(tmp_path):
    file = tmp_path / "one-way.atsp"
    file.write_text(explicit("FULL_MATRIX", "9999 10 1\n2 9999 20\n30 3 9999", 3, "ATSP"))
    result = metaopt.run({"problem": {"name": "tsp", "data": file}})
    assert (result.value, result.solution) == (6, {"tour": ["1", "3", "2"]})


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (TRIANGLE, "cities.txt"),
        (TRIANGLE.replace("\n", "\r\n").encode("utf-8-sig"), "CITIES.TSP"),
        (TRIANGLE.replace("made up", "Städte: 3\nCOMMENT: twice").encode("cp1252"), "a.tsp"),
        (TRIANGLE.encode("utf-16"), "a.tsp"),
        (gzip.compress(TRIANGLE.encode()), "a.tsp.gz"),
        (TRIANGLE.replace(" : ", ":").replace(" ", "\t").replace("\n", " \n\n  ").replace("EOF", ""), "a.tsp"),
        (TRIANGLE.lower().replace("tsp", "TSP (a remark)").replace("section", "section :") + "any text", "a.tsp"),
    ],
    ids=range(7),
)
def test_files_as_people_save_them(read, content, name):
    assert length(read(content, name), [0, 1, 2]) == 3 + 5 + 4


def test_cities_keep_their_numbers(read):
    problem = read(TRIANGLE.replace("\n1 0 0", "\n07 0 0"))
    assert problem.space.variables["tour"].values == ("7", "2", "3")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TSP", "CVRP", ':3: TYPE is "CVRP"'),
        ("EUC_2D", "XRAY1", ':5: EDGE_WEIGHT_TYPE is "XRAY1", not one of EUC_2D'),
        ("DIMENSION : 3\n", "", "needs DIMENSION"),
        ("DIMENSION", "DIMENSOIN", ":4: a tour has no keyword"),
        (": 3", ": 4", ":6: NODE_COORD_SECTION has 9 numbers, but .* ask for 12"),
        (": 3", ": 2", "has 9 numbers"),
        (": 3", ": 1000000000", "from 1 to 100,000"),
        ("3\nEDGE_WEIGHT_TYPE : EUC_2D", "3001\nEDGE_WEIGHT_TYPE : EXPLICIT", "from 1 to 3,000"),
        ("4.4", "4,4", ":9: .*4,4"),
        ("4.4", "nan", ":9: every number must be finite"),
        ("4.4", "1e200", "coordinates must lie within"),
        ("\n3 0", "\n2 0", "a city's own whole number"),
        ("EOF", "FIXED_EDGES_SECTION\n1 2\n-1", ":10: FIXED_EDGES_SECTION is not supported"),
        ("EOF", "DIMENSION: 3", ":10: DIMENSION is given twice"),
        (TRIANGLE, "", "needs EDGE_WEIGHT_TYPE"),
    ],
    ids=range(15),
)
def test_a_fault_is_named_with_its_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TRIANGLE.replace(old, new))


def test_a_damaged_archive_is_refused(read):
    with pytest.raises(InputError, match="cannot be unzipped"):
        read(gzip.compress(TRIANGLE.encode())[:-20], "a.tsp.gz")
