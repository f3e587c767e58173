"""Programs with named outputs and a template."""

import shutil
from pathlib import Path

import pytest

import metaopt
from metaopt import InputError

pytestmark = [
    pytest.mark.skipif(not shutil.which("awk"), reason="needs awk"),
    pytest.mark.filterwarnings("ignore:awk failed"),
]

SOLVER = r"""
/width/ { width = $2 }
END {
    print "meshing" > "mesh.log"
    if (width > 8) { print "diverged" > "/dev/stderr"; exit 3 }
    printf "{\"mass\": %s, \"stress\": %.17g, \"mesh\": \"fine\"}\n", width, 600 / width
}
"""
DECK = b"* caf\xe9 { not a name } {t}\r\nwidth {width} \r\nfixed {width:8.2f}\r\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("case").mkdir()
    Path("case/deck.inp").write_bytes(DECK)
    Path("solver.awk").write_text(SOLVER)

    def run(workers=1, resume=False, **changes):
        problem = {
            "name": "program",
            "command": "awk -f solver.awk deck.inp",
            "template": "case/",
            "fill": "deck.inp",
            "variables": {"width": {"real": [1, 10], "step": 0.5}},
            "minimize": "mass",
            "limits": {"stress": {"max": 200}},
        }
        config = {"problem": problem | changes, "optimizer": "random-search", "budget": {"evaluations": 30}, "seed": 1}
        return metaopt.run(config, "out", workers=workers, resume=resume)

    return run


@pytest.mark.parametrize(("workers", "fill"), [(1, "deck.inp"), (2, [])])
def test_each_call_gets_a_filled_copy_and_a_failed_one_is_kept(run, workers, fill):
    result = run(workers, fill=fill)
    assert result.outputs == {"mass": 3, "stress": 200, "mesh": "fine"}
    failed = result.evaluated.query("error != ''")
    assert sorted(failed["width"]) == [8.5, 9, 9.5, 10]
    error = failed.query("width == 8.5")["error"].item()
    assert "exit status 3; diverged" in error
    kept = Path(error.partition("(see ")[2][:-1])
    assert kept.parent == Path("out/failures").resolve()
    assert (kept / "deck.inp").read_bytes() == DECK.replace(b"{width}", b"8.5").replace(b"{width:8.2f}", b"    8.50")
    assert (kept / "mesh.log").read_text() == "meshing\n"
    assert (kept / "stderr.txt").read_text() == "diverged\n"
    assert [file.name for file in Path("case").iterdir()] == ["deck.inp"]
    assert not list(Path().glob(".metaopt-*/"))


def test_a_changed_template_is_not_mixed_with_old_results(run):
    run()
    Path("case/deck.inp").write_bytes(DECK + b"load 2\n")
    with pytest.raises(InputError, match=r"deck\.inp has changed"):
        run(resume=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fill": "dek.inp"}, 'has no file "dek.inp"'),
        ({"variables": {"widht": [1, 2]}}, 'names no variable "width"'),
        ({"variables": {"length": [1, 2]}}, "deck.inp names no variable; write one as {length}"),
        ({"template": "."}, "a folder of its own"),
        ({"template": None}, "name that folder"),
        ({"minimize": "mas"}, 'no output "mas"; did you mean "mass"'),
        ({"minimize": [], "limits": {}}, "printed the outputs mass, stress, mesh"),
        ({"minimize": []}, "say which output"),
        ({"command": "echo 3 200"}, "must be a JSON object"),
    ],
)
def test_a_fault_is_named_after_one_answer_at_most(run, changes, message):
    with pytest.raises(InputError, match=message):
        run(**changes)
    table = Path("out/evaluations.csv")
    assert not table.exists() or sum("diverged" not in line for line in table.read_text().splitlines()) <= 2
