"""The table as a shop keeps it, and the run sheet that goes back into it."""

import json
import runpy
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import yaml

import metaopt
from metaopt import InputError
from metaopt.cli.main import main
from metaopt_problems.trials.spec import Trials

HEADER = "Vc,f,insert,Ra,time\n"
ROWS = "200,0.1,A,1.2,50\n250,0.15,B,1.5,27\n160,0.2,A,2.2,31\n300,0.06,B,0.5,55\n"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def logbook(config):
    def of(text, **keys):
        Path("t.csv").write_text(text, "utf-8")
        return Trials(
            **{key: value for key, value in config("t.csv", **keys)["problem"].items() if key != "name"}
        ).logbook

    return of


def test_a_shops_table(logbook):
    book = logbook(
        "Trials on lathe 2\nNo;insert;RA (µm);f [mm/rev];vc;time;remark\n"
        "1;a;1,2;0,123;200;50;\n2;B;FAILED;0,2;300;;\n3;B;;0,1;250;;broke\n4;B;;0,1;260;38;\n5;A;#DIV/0!;0,1;270;;\n"
        "6;B;1,1;0,1;280;35;broke\n7;;;;;;\n"
    )
    assert book.amounts[:2].tolist() == [[200, 0.123, 0], [300, 0.2, 1]]
    assert book.row_numbers.tolist() == [3, 4, 5, 6, 7, 8]
    assert [np.flatnonzero(rows).tolist() for rows in (book.measured, book.failed, book.under_way)] == [
        [0, 3, 5],
        [1, 2],
        [4],
    ]
    np.testing.assert_equal(book.results["time"], [50, np.nan, np.nan, 38, np.nan, 35])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("200,0.1,C,1,40", 'row 6, column insert: "C" is not one of A, B'),
        ("200,0.004 in,A,1,40", 'row 6, column f: "0.004 in" is not a number like the others'),
        ("200,0.004,A,1,40", 'row 6, column f: "0.004" is far from the range 0.05 to 0.2'),
        ("2100,0.1,A,1,40", 'row 6, column Vc: "2100" is far from the range 150 to 300'),
        ("200,,A,1,40", "row 6, column f: the setting is missing"),
        ("200,0.1,,,", "row 6, column insert: the setting is missing"),
        ("200,0.1,A,chatter,40", 'row 6, column Ra: "chatter" is not a number; list it under `failed`'),
        ("200,0.1,A,1200,40", 'row 6, column Ra: "1200" differs from most results'),
    ],
)
def test_a_cell_that_does_not_fit_is_named(logbook, row, message):
    with pytest.raises(InputError, match=f"t.csv, {message}"):
        logbook(HEADER + ROWS + row)


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (HEADER.replace("time", "cost") + ROWS, {}, 't.csv has no column "time"'),
        (HEADER.replace("Ra", "Ra (uin)") + ROWS, {"minimize": "Ra (um)"}, 'no column "Ra .um."; did you mean'),
        (HEADER + ROWS * 751, {}, "3,004 rows, and the limit is 3,000"),
        (HEADER + ROWS, {"minimize": "insert"}, "insert holds labels"),
        (HEADER + ROWS, {"minimize": "Vc", "limits": {}}, "name a column of results"),
        (HEADER + ROWS, {"limits": {"time": {"min": 3, "max": 3}}}, "set min and max apart"),
        (HEADER + ROWS, {"variables": {"Vc": {"permutation": [1, 2]}}}, "Vc is a permutation"),
    ],
    ids=range(7),
)
def test_a_config_that_does_not_fit(logbook, text, keys, message):
    with pytest.raises(InputError, match=message):
        logbook(text, **keys)


def test_a_slip_in_a_result_is_pointed_out(config, cuts):
    cuts.loc[6, "time"] *= 10
    assert any(note.startswith("time in row 7 is far") for note in metaopt.suggest(config(cuts), 1).attrs["notes"])


@pytest.mark.parametrize(
    "text", ["", HEADER, "time;Ra;f;Vc;insert;by\n", "No;insert;Ra (µm);f;Vc;time\n1;A;1,2;0,1 mm;200;50\n"]
)
def test_a_run_sheet_can_be_pasted_below_the_table(config, logbook, text, capsys):
    before = len(logbook(text).amounts)
    Path("c.yaml").write_text(yaml.safe_dump(config("t.csv")))
    assert main(["suggest", "c.yaml", "--count", "3", "--out", "sheet.csv", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["suggestions"]
    assert Path("t.csv").read_text("utf-8") == text
    header, rows = Path("sheet.csv").read_text("utf-8-sig").split("\n", 1)
    assert header == (text or HEADER).splitlines()[0]
    book = logbook((text or HEADER) + rows)
    assert book.under_way.sum() == 3
    assert book.amounts[before:].tolist() == [[each["Vc"], each["f"], "AB".index(each["insert"])] for each in printed]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_first_run_sheet_can_be_the_table_and_is_then_never_overwritten(config, name, capsys):
    keys = config(name)
    keys["problem"]["variables"]["insert"] = {"categorical": ["=1+1", "-5 deg"]}
    Path("c.yaml").write_text(yaml.safe_dump(keys))
    assert main(["suggest", "c.yaml", "--out", name]) == 0
    content = Path(name).read_bytes()
    if name == "t.csv":
        assert b",'=1+1," in content
    else:
        assert {cell.data_type for cell in openpyxl.load_workbook(name).active["B"][1:]} == {"n"}
        assert {cell.data_type for row in openpyxl.load_workbook(name).active for cell in row} == {"n", "s"}
    assert metaopt.suggest("c.yaml").attrs["trials"]["under_way"] == 6
    assert main(["suggest", "c.yaml", "--out", f"./{name}"]) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert Path(name).read_bytes() == content


def test_the_starters_loop(capsys):
    assert main(["init", "trials"]) == 0
    assert "metaopt suggest trials.yaml" in capsys.readouterr().out
    lathe = runpy.run_path("lathe.py")
    for _ in range(2):
        assert main(["suggest", "trials.yaml", "--out", "sheet.csv"]) == 0
        lathe["main"](Path("sheet.csv"))
    printed = capsys.readouterr().out
    assert "keeps limits" in printed and "Best so far: Vc" in printed
    assert len(Path("trials.csv").read_text().splitlines()) == 1 + 8 + 4 + 4
