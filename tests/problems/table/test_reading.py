import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from metaopt import InputError
from metaopt_problems.table import cells, read_table, text_files
from metaopt_problems.table.cells import Middle

CLEAN = "Vc,Größe,Ra (µm)\n220,D30,1.25\n1280.5,D50,0.5\n340,D30,2\n180,D50,0.125\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


def assert_is_clean(table):
    assert table.numbers("Vc").tolist() == [220, 1280.5, 340, 180]
    assert table.column("ra").values.tolist() == [1.25, 0.5, 2, 0.125]
    size = table.column("Größe")
    assert (size.categories, size.values.tolist()) == (("D30", "D50"), [0, 1, 0, 1])


SAVED = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Turning trials\nOperator:,night shift\n\n" + CLEAN,
    "padded title": "Drehversuche;;\n;;\n" + GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "group names": "Setting,Setting,Result\n" + CLEAN,
    "units row": f"{HEADER}\nm/min,,µm\n{BODY}",
    "total row": CLEAN + "Total,,3.875\n",
    "full-width brackets": CLEAN.replace("Vc", "Vc \uff08m/min\uff09"),
    "statistics": CLEAN + "\nAverage,,0.97\nStd dev,,0.83\n",
    "empty rows and columns": "".join(f",{line.replace(',', ',,')},\n,,,\n" for line in CLEAN.splitlines()),
    "index column": "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
    "spaces": CLEAN.replace(",", " , "),
    "aligned": "".join(
        "  " + "".join(f"{cell:9}" for cell in line.split(",")) + "\n"
        for line in CLEAN.replace(" (µm)", "").splitlines()
    ),
    "capitals": CLEAN.replace("Vc", "VC [m/min]"),
    "label case": CLEAN.replace("340,D30", "340,d30 "),
    "thousands": GERMAN.replace("1280,5", "1.280,5"),
    "units in cells": f"{HEADER}\n" + BODY.replace("\n", " µm\n"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(table_of, form):
    assert_is_clean(table_of(SAVED[form]))


def test_workbooks_and_frames_read_like_text(tmp_path):
    frame = pd.DataFrame({"Vc": [220, 1280.5, 340, 180], "Größe": ["D30", "D50"] * 2, "Ra (µm)": [1.25, 0.5, 2, 0.125]})
    assert_is_clean(read_table(frame))
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"Exported": ["today"]}).to_excel(book, sheet_name="Cover", index=False)
        frame.to_excel(book, sheet_name="Runs", startrow=3, startcol=2, index=False)
        (frame[["Vc"]] * 2).to_excel(book, sheet_name="Doubled", index=False)
    assert_is_clean(table := read_table(tmp_path / "log.xlsx"))
    assert table.row_numbers == [5, 6, 7, 8]
    assert read_table(tmp_path / "log.xlsx", sheet="doubled").numbers("Vc")[0] == 440
    with pytest.raises(InputError, match='no sheet "Run"; did you mean "Runs"'):
        read_table(tmp_path / "log.xlsx", sheet="Run")


def test_a_cell_merged_downwards_holds_for_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["step", "f"], ["rough", 0.3], [None, 0.4], ["finish", 0.1]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "log.xlsx")
    assert read_table(tmp_path / "log.xlsx").text("step") == ["rough", "rough", "finish"]


def test_the_sheet_is_the_first_with_the_expected_columns_and_the_others_are_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        for name, column in (("Legend", "symbol"), ("May", "Vc"), ("June", "Vc")):
            pd.DataFrame({column: [1, 2, 3]}).to_excel(book, sheet_name=name, index=False)
    (note,) = read_table(tmp_path / "log.xlsx", expected=["vc"]).notes
    assert note.startswith("Sheet May of log.xlsx was read, and not Legend, June")


def test_a_footer_is_told_from_a_category_of_its_name(table_of):
    assert len(table_of("id,f\nS1,1\nS2,2\nS3,3\nMean,2\nmax,3\nSum,6\n")) == 3
    assert len(table_of("wear,f\nlow,1\naverage,2\nlow,3\naverage,2\n")) == 4


@pytest.mark.parametrize("suffix", ["%", "°", "mm", " rpm", " N", " €", "m/min"])
def test_whole_numbers_with_a_unit_are_numbers(table_of, suffix):
    assert table_of(f"a;b\n5{suffix};1\n1 200{suffix};2\n").column("a").values.tolist() == [5, 1200]


@pytest.mark.parametrize("labels", [("1018 steel", "1045 steel"), ("304L", "316L"), ("1045 steel", "6061 alloy")])
def test_names_that_begin_with_a_number_are_labels(table_of, labels):
    assert table_of("a,b\n{},1\n{},2\n".format(*labels)).column("a").categories == labels


def test_without_a_header_an_empty_column_shifts_nothing(table_of):
    with pytest.raises(InputError, match="empty column before column 2"):
        table_of(",150,0.2\n,160,0.3\n", header=False)


def test_without_a_header_a_sheets_margin_is_no_column(tmp_path):
    pd.DataFrame([[1, 2.5], [3, 4.5]]).to_excel(tmp_path / "log.xlsx", header=False, index=False, startcol=2)
    assert read_table(tmp_path / "log.xlsx", header=False).numbers(2).tolist() == [2.5, 4.5]


def test_text_arrives_as_typed(table_of):
    table = table_of("a,b,c\nNone,TRUE,0_5\n,yes,\nNA,,1e-3\n")
    assert [table.text(name) for name in "abc"] == [["None", "", "NA"], ["TRUE", "yes", ""], ["0_5", "", "1e-3"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("340", "n.a."), 'row 4, column Vc: "n.a." is not a number'),
        (CLEAN.replace("220", "n.a."), 'row 2, column Vc: "n.a." is not a number'),
        (CLEAN.replace("340", "1_0"), 'row 4, column Vc: "1_0" is not a number'),
        (CLEAN.replace("340", "inf"), 'row 4, column Vc: "inf" is not a number'),
        (CLEAN.replace("340", '"1,234"'), 'row 4, column Vc: "1,234" could have a decimal mark or a thousands'),
        (GERMAN.replace("340", "1.234"), 'row 4, column Vc: "1.234" could have'),
        ("Vc;z\n1.200;2\n900;3\n", 'row 2, column Vc: "1.200" could have'),
        ("Vc,z\n2 m/s,2\n120 m/min,3\n", 'row 2, column Vc: "2 m/s" is not a number'),
        (CLEAN.replace("340", "340,5"), "row 4 has 4 cells, but the table has 3 columns"),
        ("Vc f d\n1 2 3\n4 6\n7 8 9\n", "row 3 has 2 cells"),
        (CLEAN.replace("220,D30", '220,"D30'), "row 2: a quotation mark is not closed"),
        ("Vc,Vc\n1,2\n3,4\n", 'more than one column named "Vc"'),
        ("Vc (m/s),Vc (m/min)\n1,60\n2,120\n", '"Vc" could mean'),
        ("1,2.5\n3,4.5\n", "write `header: false`"),
        (HEADER, "has no rows of data"),
        ("", "is empty"),
        (b"PK\x03\x04broken", "cannot be opened as a workbook"),
    ],
)
def test_what_is_ambiguous_gets_a_message(table_of, content, message):
    with pytest.raises(InputError, match=message):
        table_of(content).column("Vc")


def test_options_settle_what_is_ambiguous(table_of):
    assert table_of("Vc;z\n1.200;2\n900;3\n", decimal=",").numbers("Vc").tolist() == [1200, 900]
    assert table_of("Vc;z\n1.200;2\n900;3\n", decimal=".").numbers("Vc").tolist() == [1.2, 900]
    assert table_of("1,2.5\n3,4.5\n", header=False).numbers(2).tolist() == [2.5, 4.5]
    assert table_of("0,1\n3,4\n", header=True).text("1") == ["4"]
    assert table_of("转速,进给\n450,0.1\n500,0.2\n".encode("gbk"), encoding="gbk").names == ["转速", "进给"]


def test_missing_values_are_counted(table_of):
    table = table_of("a;b\n1,5;-200\nN/A;2\n-200,0;3\n4;\n5;6\n", missing=[-200, "n/a"])
    complete, notes = table.complete_rows([table.column("a"), table.column("b")])
    assert complete.tolist() == [False] * 4 + [True]
    assert notes == ["4 of 5 rows lack a value in a, b and were left out (row 2, 3, 4, 5)."]


def test_different_units_do_not_match(table_of):
    with pytest.raises(InputError, match="has no column"):
        table_of(CLEAN).find("Ra (µin)")


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_FILE_BYTES", "is larger than"), ("MAX_CELLS", "spans more than 10 cells")]
)
def test_text_past_a_limit_is_refused(table_of, monkeypatch, limit, message):
    monkeypatch.setattr(cells, limit, 10)
    with pytest.raises(InputError, match=message):
        table_of(CLEAN)


def test_a_stray_cell_in_the_far_corner_is_refused_before_its_rectangle_is_allocated(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "Vc", 1
    book.save(tmp_path / "log.xlsx")
    with pytest.raises(InputError, match="spans more than 10,000,000 cells"):
        read_table(tmp_path / "log.xlsx")


def test_a_workbook_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "log.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 3_000_000)
    monkeypatch.setattr(cells, "MAX_UNPACKED_BYTES", 2_000_000)
    with pytest.raises(InputError, match="unpacks to more than 2 MB"):
        read_table(tmp_path / "log.xlsx")


@pytest.mark.parametrize(
    ("file", "options", "pandas_reader"),
    [
        ("Concrete_Data.xls", {}, lambda path: pd.read_excel(path, engine="calamine")),
        ("ENB2012_data.xlsx", {}, lambda path: pd.read_excel(path, engine="openpyxl")),
        ("yacht_hydrodynamics.data", {}, lambda path: pd.read_csv(path, sep="\t")),
        ("wheat-seeds.csv", {"header": False}, lambda path: pd.read_csv(path, header=None)),
        ("AirQualityUCI.csv", {}, lambda path: pd.read_csv(path, sep=";", decimal=",").iloc[:9357, :15]),
    ],
)
@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_real_tables_agree_with_pandas_told_their_format(data, file, options, pandas_reader):
    table, frame = read_table(data / "tables" / file, **options), pandas_reader(data / "tables" / file)
    assert (len(table), len(table.names)) == frame.shape
    for name, (_, expected) in zip(table.names, frame.items(), strict=True):
        if (column := table.column(name)).categories is None:
            np.testing.assert_allclose(column.values, expected, rtol=1e-14)
        else:
            assert table.text(name) == expected.tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "UTF8"])
@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig"])
def test_a_named_encoding_reads_text_with_or_without_a_byte_order_mark(table_of, encoding, saved_as):
    assert_is_clean(table_of(CLEAN.encode(saved_as), encoding=encoding))


@pytest.mark.parametrize(("encoding", "message"), [("utf-9", 'no encoding "utf-9"'), ("ascii", "cannot be read")])
def test_a_wrong_encoding_is_named(table_of, encoding, message):
    with pytest.raises(InputError, match=message):
        table_of(CLEAN, encoding=encoding)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Run,Vc,Force (N),,\n,,Fx,Fy,Fz", "Run|Vc|Fx|Fy|Fz"),
        ("Run,Settings,,Results,\n,Vc,f,Fx,Ra", "Run|Vc|f|Fx|Ra"),
        ("Trials in May\nRun,Vc,f,Force,\n,,,Fx,Fy", "Run|Vc|f|Fx|Fy"),
        ("Run,Vc,f,Force,\n,m/min,mm/rev,Fx,Fy", "Run|Vc|f|Fx|Fy"),
        ("Vc,Fx,,Fy,\n,mean,max,mean,max", "Vc|Fx mean|Fx max|Fy mean|Fy max"),
        ("Vc,f,Ra,,\n,,1,2,3", "Vc|f|Ra 1|Ra 2|Ra 3"),
        ("Vc,Ra,,,\n,1,2,3,4", "Vc|Ra 1|Ra 2|Ra 3|Ra 4"),
        ("Run,Vc,f,Force,Force\nRun,Vc,f,Fx,Fy", "Run|Vc|f|Fx|Fy"),
        ("Run,Vc,f,Fx,Fy\n,,,N,N", "Run|Vc|f|Fx|Fy"),
    ],
)
def test_a_header_in_two_rows(table_of, header, names):
    names = names.split("|")
    for expected in ([], names[-1:], names[:1]):
        table = table_of(header + "\n5,6,7,8,9" * 6, expected=expected)
        assert table.names == names
        assert table.numbers(names[-1]).tolist() == [9] * 6


def test_a_workbooks_error_values_are_blanks_in_its_csv_too(table_of):
    assert np.isnan(table_of("a,b\n#DIV/0!,1\n2,2\n#N/A,3\n").numbers("a")).tolist() == [True, False, True]


def test_a_frame_of_any_types():
    frame = pd.DataFrame(
        {
            ("set", "f"): np.float32([0.1, np.nan]),
            ("set", "tool"): pd.Series(["new", None], dtype="str"),
            ("z", ""): pd.array([2, None], dtype="Int64"),
        }
    )
    table = read_table(frame)
    assert [table.text(name) for name in ("set f", "set tool", "z")] == [["0.1", ""], ["new", ""], ["2", ""]]


def test_columns_of_labels_may_share_a_heading(table_of):
    table = table_of("Tool,,Vc,Force\nkind,state,,\nA,new,3,4\nB,worn,5,5\nA,new,6,6\n", expected=["Force"])
    assert (table.names, len(table)) == (["kind", "state", "Vc", "Force"], 3)


def test_a_quantity_above_bare_numbers_is_a_name(table_of):
    assert table_of("x,10%,20%\n1,1,2\n2,2,3\n").numbers("20%").tolist() == [2, 3]


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: lines,
        lambda lines: ["Title", "", *lines, "", "max;1;2;3", "Total;1;2;3", ""],
        lambda lines: [*lines[:250], "max;1;2;3", *lines[250:], "max;1;2;3"],
        lambda lines: [*lines[:250], " ; ;;", "", *lines[250:]],
        lambda lines: [*lines[:250], " µ ;; 7 ;", ";1;2;3", *lines[250:]],
        lambda lines: [*lines[:250], "a;1;x;3", *lines[250:]],
        lambda lines: [*lines[:250], "a;1;2;3;4", *lines[250:]],
        lambda lines: [lines[0], *(line + ";" + "9" * (row == 250) for row, line in enumerate(lines[1:]))],
        lambda lines: [*lines, "Total;1;2;3", *[";;;"] * 45],
    ],
)
def test_a_long_text_that_is_cut_at_once_reads_as_it_does_row_by_row(table_of, monkeypatch, change):
    lines = ["tool;Vc;f;Ra", *(f"T{row % 3};{row};0,{row};{row % 7}" for row in range(400))]

    def outcome():
        try:
            table = table_of("\r\n".join(change(lines)))
            return (
                table.row_numbers,
                table.notes,
                table.text("tool"),
                repr([*map(list, map(table.numbers, table.names[1:]))]),
            )
        except InputError as error:
            return str(error)

    assert len(text_files.text_cells("t", "\n".join(lines).encode(), None).middle) == 152
    at_once = outcome()
    monkeypatch.setattr(text_files, "_split_middle", lambda text, _: (text, Middle()))
    assert at_once == outcome()
