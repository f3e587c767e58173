"""External programs as objectives."""

import os
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import yaml

import metaopt
from metaopt import InputError
from metaopt_problems.own import workplace
from metaopt_problems.own.program import Program

posix = pytest.mark.skipif(os.name != "posix", reason="needs a shell")


def run(problem, evaluations, optimizer="auto", **options):
    return metaopt.run(
        {"problem": problem, "optimizer": optimizer, "budget": {"evaluations": evaluations}, "seed": 0}, **options
    )


def program(source, *arguments, **options):
    return {"name": "program", "command": [sys.executable, "-S", "-c", source, *arguments]} | options


def test_a_program_gets_text_as_text_and_json_on_its_input(tmp_path):
    labels = ["$(touch hit); `touch hit`", "{x} *"]
    source = "import sys, json; c = json.load(sys.stdin)['c']; assert sys.argv[1] == c; print('log'); print(len(c))"
    result = run(program(source, "{c}", variables={"c": {"categorical": labels}}, directory=tmp_path), 8)
    assert (result.solution, result.failed, list(tmp_path.iterdir())) == ({"c": "{x} *"}, 0, [])


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("sys.exit('no licence')", "exit status 1; no licence"),
        ("time.sleep(60)", "more than 2 s"),
        ("print('oops')", "oops"),
    ],
)
def test_a_failed_evaluation_is_recorded_and_ranks_last(failure, cause):
    source = f"import sys, time\nif sys.argv[1] == '0': {failure}\nelse: print(5)"
    optimizer = {"population": 2, "start": {"name": "warm-start", "points": [[0], [1]]}, "steps": []}
    started = time.monotonic()
    with pytest.warns(match=cause):
        result = run(program(source, "{n}", variables={"n": {"integer": [0, 1]}}, timeout=2), 2, optimizer)
    assert (result.failed, result.solution) == (1, {"n": 1})
    assert time.monotonic() - started < 50


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({"name": "program", "command": "no-such-program {x}", "variables": {"x": [0, 1]}}, "was not found"),
        ({"name": "program", "command": "echo {speeed}", "variables": {"speed": [0, 1]}}, 'did you mean "speed"'),
        ({"name": "program", "command": "echo", "variables": {"x": [2, 1]}}, "x: bounds must be"),
        ({"name": "program", "command": "echo", "variables": {"x": {"real": [0, 1], "fixed": 2}}}, "exactly one of"),
        ({"name": "function", "function": "cost", "variables": {"x": [0, 1]}}, r"file\.py:name"),
    ],
)
def test_mistakes_in_a_declaration_are_named(problem, message):
    with pytest.raises(InputError, match=message):
        run(problem, 1)


def shell(directory, script, **options):
    (directory / "model.sh").write_text(script)
    return {"command": "sh model.sh {x}", "directory": directory, "variables": {"x": [0, 9]}} | options


def scores(entry, *rows):
    return metaopt.score(Program(**entry).build(None), np.array(rows, float)[:, None])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


@posix
def test_constraints_are_columns_and_each_failure_has_its_cause(tmp_path):
    script = (
        "case $1 in 1.0) printf '10%%\\r4 -1 2';; 2.0) echo no mesh; exit 3;; 3.0) echo nan 0 0;; *) kill -9 $$;; esac"
    )
    with pytest.warns(match="sh failed"):
        found = scores(shell(tmp_path, script, constraints=2), 1, 2, 3, 4)
    assert (found.objectives[0], found.constraints[0].tolist()) == (4, [-1, 2])
    assert np.isnan(found.objectives[1:]).all()
    causes = [error.removeprefix("sh failed: ") for error in found.errors]
    assert causes == ["", "exit status 3; no mesh", "it printed NaN", "killed by signal 9"]


@posix
def test_a_flood_of_output_is_not_kept(tmp_path):
    entry = shell(tmp_path, "head -c 60000000 /dev/zero; head -c 60000000 /dev/zero >&2; echo; echo 8")
    tracemalloc.start()
    value = scores(entry, 0).objectives[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == 8 and peak < 20_000_000


@posix
def test_a_call_ends_with_the_program_and_takes_its_children_along(tmp_path):
    assert scores(shell(tmp_path, "sleep 300 & echo $! > child; echo 2", timeout=100), 0).objectives == 2
    wait_until(lambda: has_ended((tmp_path / "child").read_text().strip()))


@pytest.mark.skipif(sys.platform != "linux", reason="children in other process groups are found on Linux")
@pytest.mark.parametrize(("workers", "ending"), [(1, "SIGKILL"), (2, "SIGKILL"), (2, "SIGINT")])
def test_programs_and_copies_end_with_the_run(tmp_path, workers, ending):
    (directory := tmp_path / "case").mkdir()
    pids = tmp_path / "pids"
    pids.touch()
    entry = shell(directory, "orphan=$(timeout 300 sleep 300 >&2 & echo $!); echo $$ $orphan >> ../pids; sleep 300")
    config = {"problem": entry | {"name": "program", "directory": "case"}, "optimizer": "de"}
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "metaopt", "run", "run.yaml", "--workers", str(workers)]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: len(pids.read_text().split()) == 2 * workers)
        finally:
            process.send_signal(signal.Signals[ending])
    wait_until(lambda: all(map(has_ended, pids.read_text().split())) and not list(tmp_path.glob(".metaopt-*")))


# Each call waits for another to have written its scratch file, so they must overlap.
MEETING = """
echo $1 > scratch
touch ../arrived/$1
while [ $(ls ../arrived | wc -l) -lt 2 ]; do sleep 0.01; done
echo $1 >> calls.log
echo $1 >> old.log
mkdir -p designs; cp scratch designs/$1
awk '{ sum += $1 } END { print sum }' scratch offset ../offset
"""


@posix
@pytest.mark.parametrize("parallel", ["run", "study"])
def test_parallel_calls_find_their_inputs_and_keep_their_outputs(tmp_path, parallel):
    (tmp_path / "arrived").mkdir()
    (directory := tmp_path / "case").mkdir()
    (tmp_path / "offset").write_text("100\n")
    (directory / "offset").write_text("10\n")
    (directory / "scratch").write_text("left over\n")
    (directory / "old.log").write_text("header\n")
    entry = shell(directory, MEETING, name="program", timeout=60)
    if parallel == "run":
        result = run(entry, 24, "random-search", workers=2)
        assert (result.failed, result.value) == (0, pytest.approx(110 + result.solution["x"], abs=1e-3))
    else:
        study = {"problems": [entry], "optimizers": ["random-search"], "budget": {"evaluations": 12}, "seeds": 2}
        assert metaopt.compare(study, out=tmp_path / "out", workers=2).runs["value"].between(110, 119).all()
    designs = {file.name: file.read_text().strip() for file in (directory / "designs").iterdir()}
    assert len(designs) == 24 and list(designs) == list(designs.values())
    logged = [line for file in directory.glob("calls.log*") for line in file.read_text().split()]
    assert sorted(logged) == sorted(designs)
    assert sorted((directory / "old.log").read_text().split()) == [*sorted(designs), "header"]
    assert (directory / "scratch").read_text().strip() in designs


@posix
def test_a_log_that_two_workers_begin_becomes_one(tmp_path):
    copies = [workplace.PrivateCopy(tmp_path) for _ in range(2)]
    for line, copy in enumerate(copies * 2):
        with copy.folder() as folder, (folder / "log").open("a") as log:
            log.write(f"{line}\n")
    assert {file.name: sorted(file.read_text().split()) for file in tmp_path.iterdir()} == {"log": list("0123")}


@posix
def test_a_script_named_by_its_full_path_writes_beside_its_own_copy(tmp_path):
    entry = shell(tmp_path, '[ "$(dirname $0)" = "$(pwd -P)" ] && echo 1', command=["sh", str(tmp_path / "model.sh")])
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(scores, entry, 0).result().objectives == 1


@posix
def test_calls_take_turns_in_a_directory_that_is_too_large_to_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(workplace, "MOST_BYTES", 5)
    entry = shell(tmp_path, "echo $1 > scratch; sleep 0.05; cat scratch")
    with pytest.warns(match="take turns"), ThreadPoolExecutor(3) as threads:
        assert [found.objectives[0] for found in threads.map(scores, [entry] * 3, [1, 2, 3])] == [1, 2, 3]


FILES = {
    "model.sh": '# see notes.txt\n. "$(dirname $0)/lib/common"\nsh lib/solve.sh > $2\ncat $2\necho call >> calls.log',
    "lib/common": "scale=$(cat 'the scale')",
    "lib/solve.sh": "echo 1",
    "the scale": "2",
    "deck.inp": "",
    "fine.msh": "",
    "notes.txt": "",
}


@posix
@pytest.mark.parametrize("changed", FILES)
def test_a_study_goes_on_unless_a_file_of_the_program_has_changed(tmp_path, changed):
    (tmp_path / "case/lib").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / "case" / name).write_text(text)
    entry = {
        "name": "program",
        "command": "sh model.sh --deck=deck.inp answer.txt {mesh}.msh",
        "directory": tmp_path / "case",
        "variables": {"mesh": {"categorical": ["coarse", "fine"]}},
    }

    def study(seeds):
        config = {"problems": [entry], "optimizers": ["de"], "budget": {"evaluations": 2}, "seeds": seeds}
        return metaopt.compare(config, out=tmp_path / "out").runs

    assert [len(study(seeds)) for seeds in (1, 2, 3)] == [1, 2, 3]  # though the program rewrites its outputs
    (tmp_path / "case" / changed).write_text(FILES[changed] + "\nmore=3")
    if changed == "notes.txt":
        assert len(study(4)) == 4
    else:
        with pytest.raises(InputError, match=f"{Path(changed).name} has changed"):
            study(4)
