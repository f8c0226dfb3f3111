import pytest

from gnnteam.data.tables import Column, read_table
from gnnteam.errors import DataError


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("text", ["007", "NA", "null", "1.0", " a ", ""], ["007", "NA", "null", "1.0", "a", None]),
        ("number", ["1.234", "-2", "1e3", "n/a", ""], [1.234, -2, 1000, None, None]),
        ("number", ["12,5", "1.234", "1 234 567,5"], [12.5, 1234, 1234567.5]),
        ("number", ["1,234", "1,234.5", "\N{MINUS SIGN}3"], [1234, 1234.5, -3]),
        ("number", ["0,125", "1,250"], [0.125, 1.25]),
        ("number", ["$1,200", "$5"], [1200, 5]),
        ("number", ["12,50 €", "3"], [12.5, 3]),
        ("integer", ["9007199254740993", "-1"], [9007199254740993, -1]),
        ("integer", ["3.0", "1,000,000", "+2"], [3, 1000000, 2]),
        ("boolean", ["TRUE", "no", "1", "Wahr", "N/A"], [True, False, True, True, None]),
        ("year", ["45292", "45291.5"], [2024, 2023]),
        ("year", ["", "unknown"], [None, None]),
    ],
)
def test_spellings(read_cells, kind, cells, expected):
    assert read_cells(kind, cells) == expected


def test_year_of_any_usual_date(read_cells):
    spellings = [
        *("2024", "2024.0", "2.024E+03", "2024-01", "2024-01-31", "2024/1/31", "20240131"),
        *("31/01/2024", "1/31/2024", "31.01.2024", "31 Jan 2024", "January 31st, 2024", "Q1 2024"),
        *("2024-01-31T23:59:59.123+01:00", "1/31/2024 1:05 PM", "2024年1月31日"),
        "Wed, 31 Jan 2024 10:00:00 +0100",
    ]
    assert read_cells("year", spellings) == [2024] * len(spellings)


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("number", ["1", "5 kg"], "is not a number"),
        ("number", ["1", "inf"], "is not finite"),
        ("number", ["1", "1e999"], "is not finite"),
        ("number", ["1", "1,234"], "may have decimals or a thousands separator"),
        ("number", ["1.5", "2,5"], "another decimal mark"),
        ("number", ["$1", "€2"], "another currency"),
        ("integer", ["1", "2.5"], "is not a whole number"),
        ("integer", ["1", "0x10"], "is not a number"),
        ("integer", ["1", "1e30"], "is too large"),
        ("boolean", ["yes", "maybe"], "is neither true nor false"),
        ("year", ["2020", "3/4/21"], "has a year of two digits"),
        ("year", ["2020", "20211"], "is not a year"),
        ("year", ["2020", "2020-2021"], "is not a year"),
    ],
)
def test_bad_cell_is_named(read_cells, kind, cells, message):
    with pytest.raises(DataError, match=f"row 3: '.*' in column 'value' .*{message}"):
        read_cells(kind, cells)


def test_nan_is_no_value(read_cells):
    with pytest.raises(DataError, match="row 3: column 'value' has no value"):
        read_cells("number", ["1", "NaN"], nullable=False)


def test_point_before_three_digits_is_doubtful_between_semicolons(read_cells):
    assert read_cells("number", ["1.234", "0.5"], delimiter=";") == [1.234, 0.5]
    with pytest.raises(DataError, match="may have decimals or a thousands separator"):
        read_cells("number", ["1.234", "5"], delimiter=";")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-20", ""], [1, -20, None]),
        (["1.50", "2"], [1.5, 2.0]),
        (["Yes", "no"], [True, False]),
        (["007", "8"], ["007", "8"]),
        (["3.1", "3.10"], ["3.1", "3.10"]),
        (["1e5", "+49"], ["1e5", "+49"]),
        (["12345678901234567890"], ["12345678901234567890"]),
        (["NO"], ["NO"]),
    ],
)
def test_undeclared_column_is_typed_only_without_loss(read_cells, cells, expected):
    assert repr(read_cells(None, cells)) == repr(expected)


def test_undeclared_column_with_decimal_commas(read_cells):
    assert read_cells(None, ["1,5", "2"], delimiter=";") == [1.5, 2]
    assert read_cells(None, ["1,500", "2"], delimiter=";") == ["1,500", "2"]


@pytest.mark.parametrize("kind", ["number", "integer"])
def test_a_range_includes_its_ends_and_ignores_empty_cells(tmp_path, kind):
    columns = [Column("id"), Column("level", kind, nullable=True, within=(0, 5))]
    (path := tmp_path / "t.csv").write_text("id,level\na,0\nb,\nc,5\n")
    assert read_table(path, columns)["level"].to_pylist() == [0, None, 5]
    path.write_text("id,level\na,\nb,6\n")
    with pytest.raises(DataError, match=r"row 3: '6' in column 'level' .* from 0 to 5"):
        read_table(path, columns)
