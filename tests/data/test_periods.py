import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from gnnteam.cli import main
from gnnteam.data.folder import save
from gnnteam.data.loading import load
from gnnteam.data.periods import period_name, periods_of
from gnnteam.errors import DataError

FIRST = datetime.datetime(2019, 12, 31, 23, 30)
DAYS = [FIRST + datetime.timedelta(days) for days in range(0, 800, 13)]
MONTHS = [f"{day:%Y-%m}" for day in DAYS]


@pytest.fixture
def table(tmp_path):
    def write(cells, header="date"):
        path = tmp_path / "teams.tsv"
        rows = [f"t{row}\ts\tm\t{cell}\n" for row, cell in enumerate(cells)]
        path.write_text(f"id\tskills\tmembers\t{header}\n{''.join(rows)}", encoding="utf-8")
        return path

    return write


def names(teams, period="month"):
    starts = periods_of(teams, period)
    return [None if np.isnan(start) else period_name(start, period) for start in starts]


@pytest.mark.parametrize("header", ["date", "Year"])
@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.%f-08:00", "%Y/%m/%d %H:%M", "%Y年%m月%d日", "%Y-%m"),
        *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%m/%Y", "%Y%m%d", "%Y%m", "%Y%m%dT%H%M%SZ"),
        *("%d %b %Y", "%B %Y", "%B %d, %Y", "%d-%b-%Y", "%d%b%Y", "%a, %d %b %Y %H:%M:%S +0100"),
    ],
)
def test_every_usual_form_gives_the_same_periods(table, form, header):
    teams = load(table([day.strftime(form) for day in DAYS], header))
    assert names(teams) == MONTHS
    assert names(teams, "quarter") == [f"{day.year}-Q{(day.month + 2) // 3}" for day in DAYS]
    assert names(teams, "year") == [str(day.year) for day in DAYS]


def test_periods_are_in_years(table):
    teams = load(table(["2020-03-31", "2020-04-01", "n/a", "2021"]))
    np.testing.assert_equal(periods_of(teams, "month"), [2020 + 2 / 12, 2020.25, np.nan, np.nan])
    np.testing.assert_equal(periods_of(teams, "quarter"), [2020, 2020.25, np.nan, np.nan])
    np.testing.assert_equal(periods_of(teams, "year"), [2020, 2020, np.nan, 2021])


def test_day_counts_and_other_languages(table):
    assert names(load(table(["45322", "45323.75"]))) == ["2024-01", "2024-02"]
    cells = ["3. März 2024", "mar. 30 janv. 2024", "1 de agosto de 2024", "03.04.2024"]
    assert names(load(table(cells))) == ["2024-03", "2024-01", "2024-08", "2024-04"]


def test_a_typed_timestamp_counts_in_its_own_zone(tmp_path):
    moments = pa.array([FIRST], pa.timestamp("s", "UTC")).cast(pa.timestamp("s", "Asia/Tokyo"))
    path = tmp_path / "teams.parquet"
    pq.write_table(pa.table({"skills": [["s"]], "members": [["m"]], "date": moments}), path)
    assert (names(load(path)), names(load(path), "year")) == (["2020-01"], ["2020"])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["2024\t3/4/2024", "2024\t5/6/2024"], "'03/04/2024' of team 't0' could have the day or"),
        (["2024\t31/1/2024", "2024\t1/31/2024", "2024\t3/4/2024"], "'t2' could have the day or"),
        (["2024\tsoon"], "'soon' of team 't0' names no month"),
        (["2024\t2024-W05"], "names no month"),
        (["2024\tQ2 2024"], "'2024-Q2' of team 't0' names no month"),
        (["2024\t"], "add a column 'date'"),
    ],
)
def test_unclear_dates_fail_only_finer_cuts(table, tmp_path, cells, cause):
    save(load(table(cells, "year\tdate")), tmp_path / "saved")
    teams = load(tmp_path / "saved")
    assert set(names(teams, "year")) == {"2024"}
    with pytest.raises(DataError, match=cause):
        periods_of(teams, "month")


def test_dates_fill_in_years_and_survive_joining_and_saving(table, tmp_path):
    older = load(table(["2019"], "year"))
    assert older.columns.column_names == ["id", "year"]
    newer = load(table(["\t31/01/2024", "2024\t03/04/2024"], "year\tdate"))
    assert names(older.join(newer)) == [None, "2024-01", "2024-04"]
    assert names(newer, "year") == ["2024", "2024"]
    save(newer.take(np.array([1])), tmp_path / "saved")
    assert names(load(tmp_path / "saved")) == ["2024-04"]
    assert newer.undated().columns.column_names == ["id"]


@pytest.mark.parametrize("rows_per", ["team", "member"])
@pytest.mark.parametrize(
    ("header", "column"),
    [("date", ""), ("When", "year=When"), ("When", "date=When"), ("date", "year=date")],
)
def test_the_importer_keeps_dates(table, tmp_path, header, column, rows_per):
    path = table([f"{day:%d/%m/%Y}" for day in DAYS], header)
    options = ["--rows-per", rows_per, *(["--column", column] if column else [])]
    command = ["data", "import", str(path), "--out", str(tmp_path / "out"), *options]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    teams = load(tmp_path / "out")
    assert (names(teams), teams.years.tolist()) == (MONTHS, [day.year for day in DAYS])
