from tests.plugins.helpers import solved


def test_auto_says_what_it_picked_and_goes_by_the_problems_shape():
    problems = ["sphere", "pbo:1", "pymoo:g1", "pymoo:zdt1", {"name": "tsp", "cities": {"a": (0, 0), "b": (1, 1)}}]
    results = [solved(problem, "auto", 50) for problem in problems]
    assert len({result.optimizer for result in results}) == 5
    assert all(result.notes[0].startswith(f"auto picked {result.optimizer}: ") for result in results)
