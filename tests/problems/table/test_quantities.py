"""Units, currencies and thousands marks are read or questioned, never dropped."""

import openpyxl
import pytest
import xlwt

from metaopt import InputError
from metaopt_problems.table import read_table


@pytest.fixture
def column_of(table_of):
    def read(cells, name="x", other="7", **options):
        rows = [f"{name}\tother", *(f"{cell}\t{other}" for cell in cells.split("|"))]
        return table_of("\n".join(rows), **options).column("x")

    return read


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        ("$3|$1,980.50|-$2.25|($7.00)|$-1|12", [3, 1980.5, -2.25, -7, -1, 12], "$"),
        ("£3|£ 9", [3, 9], "£"),
        ("3,10 €|1.980,50 €|EUR 4", [3.1, 1980.5, 4], "€"),
        ("R$ 3,10|R$ 8,00", [3.1, 8], "R$"),
        ("CHF 1\N{RIGHT SINGLE QUOTATION MARK}980.50|CHF 3", [1980.5, 3], "CHF"),
        ("₹1,25,000.50|₹300", [125000.5, 300], "₹"),
        ("$1,250,000|$2,500", [1250000, 2500], "$"),
        ("$3.10/kg|$4/kg", [3.1, 4], "$/kg"),
        ("Ø10|Ø12.5", [10, 12.5], ""),
        ('0.5"|2"', [0.5, 2], '"'),
        ("3 um|4 µm|5 microns|6 um", [3, 4, 5, 6], "um"),
        ("7 days|28 days|0", [7, 28, 0], "days"),
        ("1e-3 s|2 s", [0.001, 2], "s"),
        ("0.400|1.300|2.000", [0.4, 1.3, 2], ""),
        ("1|1.125|2.375|3", [1, 1.125, 2.375, 3], ""),
        ("125|126.201|119.347", [125, 126.201, 119.347], ""),
        ("1.000.000|2.500|300", [1e6, 2500, 300], ""),
    ],
)
def test_what_is_read(column_of, cells, values, unit):
    column = column_of(cells)
    assert (column.values.tolist(), column.unit) == (values, unit)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("400|800|1.250|3.000", {}, 'row 4, column x: "1.250" could have a decimal mark or a thousands'),
        ("400|875|1.125", {}, '"1.125" could have'),
        ("400|800|1.250", {"other": "0.5"}, '"1.250" could have'),
        ("400|800|1,250", {"other": "0,5"}, '"1,250" could have'),
        ("400 rpm|1.250 rpm", {}, '"1.250 rpm" could have'),
        ("1.250|1.600|3.000", {}, '"1.250" could have'),
        ("1.251|1.603", {"other": "0,5 mm"}, '"1.251" could have'),
        ("$950|$1,250", {}, r'"\$1,250" could have'),
        ("$3|£4|$5", {}, r'row 3, column x: "£4" is not a number in "\$"'),
        ("$3k|$4M|$5k", {}, r'"\$4M" is not a number in "\$k"'),
        ("3 mW|4 MW|5 mW", {}, '"4 MW" is not a number in "mW"'),
        ("3%|0.04|5%", {"name": "x (%)"}, '"0.04" is not a number in "%"'),
        ("3 Nm|4 nm|5 Nm", {}, '"4 nm" is not a number in "Nm"'),
        ("3 mm|1,200.5|5 mm", {}, '"1,200.5" is not a number in "mm"'),
        ("3|4|0.2 in", {}, '"0.2 in" is not a number like the others'),
        ("0.1 in|0.2 in", {"name": "x (mm)"}, '"0.1 in" is not a number in "mm"'),
    ],
)
def test_what_is_questioned(column_of, cells, options, message):
    with pytest.raises(InputError, match=message):
        column_of(cells, **options)


@pytest.mark.parametrize("text", ["x\n3 mm\n4 mm", "x (mm)\n3\n4", "x\n3,0\n4,0", "x\n£3.00\n£4.00", "x\n3m/s\n4m/s"])
def test_a_single_column_is_not_cut_in_two_and_keeps_its_first_row(table_of, text):
    assert table_of(text).numbers("x").tolist() == [3, 4]


def test_what_settles_a_question(column_of):
    assert column_of("400|1.250", decimal=",").values.tolist() == [400, 1250]
    assert column_of("1.250|1.600|3.000", other="0.5").values.tolist() == [1.25, 1.6, 3]
    assert column_of("3|4|0.2 mm", name="x (mm)").values.tolist() == [3, 4, 0.2]


FORMATS = {"0%": "7%", "0.00%": "7%", '0.00"%"': "0.07%", '"$"#,##0.00': "$0.07", "0.00 [$€-407]": "0.07 €"}
FORMATS |= {'0.00 "mm"': "0.07 mm", "0.00_);[Red](0.00)": "0.07", "0.0E+00": "0.07"}


@pytest.mark.parametrize("kind", ["xlsx", "xls"])
def test_a_sheet_reads_the_same_as_a_workbook_and_as_text(tmp_path, table_of, kind):
    names = [f"c{place}" for place in range(len(FORMATS))]
    book = openpyxl.Workbook() if kind == "xlsx" else xlwt.Workbook()
    sheet = book.active if kind == "xlsx" else book.add_sheet("runs")
    for place, (name, code) in enumerate(zip(names, FORMATS, strict=True), 1):
        if kind == "xlsx":
            sheet.cell(2, place + 1, name)
            sheet.cell(3, place + 1, 0.07).number_format = code
        else:
            sheet.write(1, place, name)
            sheet.write(2, place, 0.07, xlwt.easyxf(num_format_str=code))
    book.save(tmp_path / f"log.{kind}")
    tables = read_table(tmp_path / f"log.{kind}"), table_of(",".join(names) + "\n" + ",".join(FORMATS.values()))
    from_book, from_text = ([(*each.values, each.unit) for each in map(table.column, names)] for table in tables)
    assert from_book == from_text
    assert from_book[0] == (7, "%")
