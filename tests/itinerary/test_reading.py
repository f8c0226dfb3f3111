from datetime import date, datetime, time

import openpyxl
import pytest

from gnnteam.errors import ConfigError, DataError
from gnnteam.itinerary import read_history, read_optw, read_programme, read_travel
from gnnteam.itinerary.days import Days


def window(programme):
    local, activity = Days(programme.zone).local, programme.activities[0]
    return local(activity.opens).isoformat(), (activity.closes - activity.opens) / 60


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("start,end", "2027-06-14T23:30,2027-06-15T01:00"),
        ("start,end", "2027-06-14 23:30:00,01:00"),
        ("start,end", "14/06/2027 23:30,15.6.2027 1:00"),
        ("start,end", "6/14/2027 11:30 PM,1 am"),
        ("start,end", "Mon 14 June 2027 23:30,25:00"),
        ("start,duration", "2027/06/14 23:30,90"),
        ("date,start,duration", "2027-06-14,23.30,1:30"),
        ("Date,Start Time,Duration", "14-Jun-2027,23h30,1 h 30 min"),
        ("Start Date,Start Time,End Date,End Time", "2027-06-14,23:30,2027-06-15,1:00"),
    ],
)
def test_spellings_of_one_window(programme, header, row):
    assert window(programme(f"title,{header}", f"Late show,{row}")) == ("2027-06-14T23:30:00", 90)


@pytest.mark.parametrize(
    "text", ["9E+01", "9.00e1", '"9,0E+01"', "90.000000", "+90", "PT1H30M", "1.5 hrs."]
)
def test_spellings_of_one_duration(programme, text):
    assert window(programme("id,start,Duration (min)", f"a,2027-06-14 10:00,{text}"))[1] == 90


@pytest.mark.parametrize("text", ["1.440", "-5", "PT", "1e999"])
def test_unclear_durations_are_refused(programme, text):
    with pytest.raises(DataError, match="row 2: cannot read the duration"):
        programme("id,start,duration", f"a,2027-06-14 10:00,{text}")


@pytest.mark.parametrize("end", ["25:30", "01:30"])
def test_hours_beyond_24_count_from_the_evenings_date(programme, end):
    read = programme("title,date,start,end", f"Show,2027-06-14,24:30,{end}")
    assert window(read) == ("2027-06-15T00:30:00", 60)


@pytest.mark.parametrize(
    ("row", "minutes"),
    [("02:30+02:00,04:00", 150), ("02:30+02:00,02:15+01:00", 45), ("02:30+05:00,04:00", 90)],
)
def test_an_end_after_the_clocks_go_back(programme, row, minutes):
    read = programme("title,start,end", f"Rave,2027-10-31 {row}", timezone="Europe/Paris")
    assert window(read)[1] == minutes


@pytest.mark.parametrize(
    ("cells", "start", "minutes"),
    [
        ("10am,noon", "10:00", 120),
        ("9 pm,Midnight", "21:00", 180),
        ("11:00,1 pm", "11:00", 120),
        ("09:00,10 pm", "09:00", 780),
    ],
)
def test_the_twelve_hour_clock(programme, cells, start, minutes):
    read = programme("title,date,start,end", f"Show,2027-06-14,{cells}")
    assert window(read) == (f"2027-06-14T{start}:00", minutes)


def test_a_start_that_reads_two_ways_is_refused(programme):
    with pytest.raises(DataError, match=r"row 2: .*'2:00' has no am or pm"):
        programme("title,date,start,end", "Show,2027-06-14,2:00,3:00 pm")
    with pytest.raises(DataError, match=r"row 2: .*a second time or in an offset"):
        programme("title,start,duration", "Show,2027-06-14 10:00-11:00,60")
    for start in "2027-06-14 10:00-05:00", "2027-06-14T04:00-05:00":
        assert window(programme("title,start,duration", f"Show,{start},60"))[0].endswith("-05:00")


def test_a_score_that_would_overflow_is_refused(programme):
    with pytest.raises(DataError, match="row 2: '1e308' in column 'score' is out"):
        programme("id,start,duration,score", "a,2027-06-14 10:00,5,1e308")


def test_spreadsheet_dates_and_times(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["title", "date", "start", "end"])
    book.active.append(["Show", date(2027, 6, 1), time(9, 30), datetime(2027, 6, 1, 11)])
    book.save(tmp_path / "programme.xlsx")
    assert window(read_programme(tmp_path / "programme.xlsx")) == ("2027-06-01T09:30:00", 90)


@pytest.mark.parametrize(("order", "day"), [("dmy", "2027-02-01"), ("mdy", "2027-01-02")])
def test_date_order_settles_an_ambiguous_date(programme, order, day):
    read = programme("title,start,end", "Show,01/02/2027 10:00,11:00", date_order=order)
    assert window(read) == (f"{day}T10:00:00", 60)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("01/02/2027 10:00,11:00", {}, "--date-order"),
        ("01 02 2027 10:00,11:00", {}, "--date-order"),
        ("14-Jun-27 10:00,11:00", {}, "cannot read"),
        ("14/06/2027 10:00,11:00", {"date_order": "mdy"}, "month 14"),
        ("14 June 10:00,11:00", {}, "cannot read"),
        ("2027-06-14,11:00", {}, "date and time"),
        ("10:00,11:00", {}, "has no date"),
        ("2027-06-14 10:00,2027-06-14 09:00", {}, "does not end after"),
        ("2027-06-14 11:00,1:00", {}, "24-hour clock"),
        ("2027-06-14 10:00,", {}, "neither an 'end' nor"),
        ("2027-06-14 10:00,10:75", {}, "not a time of day"),
        ("2027-06-14 10:00 CST,11:00", {}, "'CST' is ambiguous"),
        ("2027-06-14 10:00,2072-06-14 11:00", {}, "more than 366 days"),
        ("2027-06-14 10:00,2027-06-14 11:00+02:00", {}, "--timezone"),
        ("2027-03-28 02:30,04:00", {"timezone": "Europe/Paris"}, "clocks change"),
        ("2027-10-31 02:30,04:00", {"timezone": "Europe/Paris"}, "clocks change"),
    ],
)
def test_unclear_times_are_refused_with_their_row(programme, row, options, message):
    with pytest.raises(DataError, match=rf"programme.csv, row 2: .*{message}"):
        programme("title,start,end", f"Show,{row}", **options)


def test_time_zones(programme):
    night = programme("title,start,end", "Rave,2027-03-27 23:00,05:00", timezone="Europe/Paris")
    assert window(night) == ("2027-03-27T23:00:00+01:00", 300)  # An hour is skipped.
    rows = "title,start,end,timezone", "Port call,2027-06-14 10:00,11:00,Europe/Athens"
    assert window(programme(*rows, timezone="Europe/Paris")) == ("2027-06-14T09:00:00+02:00", 60)
    for offset in ("+02:00", " GMT+2", " UTC+02:00"):
        read = programme("title,start,end", f"Talk,2027-06-14 10:00{offset},11:00")
        assert window(read) == ("2027-06-14T10:00:00+02:00", 60)
    with pytest.raises(DataError, match="did you mean 'Europe/Paris'"):
        programme(*rows, timezone="Europe/Pariss")


def test_titles_serve_as_ids_and_categories_ignore_case(programme):
    rows = [
        f"{title},2027-06-14 10:00,5,{tags}" for title, tags in (("A", "Fun;Art"), ("A", "fun"))
    ]
    read = programme("title,start,duration,category", *rows, "B,2027-06-14 10:00,5,")
    assert [each.id for each in read.activities] == ["A (row 2)", "A (row 3)", "B"]
    assert [each.categories for each in read.activities] == [("Fun", "Art"), ("Fun",), ()]
    with pytest.raises(DataError, match="2 activities have the title 'A'"):
        read.one("A")


def test_travel_is_mirrored_and_completed_but_never_overridden(write):
    travel = read_travel(write("t.csv", "from,to,minutes", "A,B,5", "B,A,7", "b,C,1.5"))
    places = ["A", "B", "C", "D", ""]
    minutes = travel.among(places, default_minutes=30).seconds(places, places) / 60
    assert minutes.tolist() == [
        [0, 5, 6.5, 30, 0],
        [7, 0, 1.5, 30, 0],
        [8.5, 1.5, 0, 30, 0],
        [30, 30, 30, 0, 0],
        [0, 0, 0, 0, 0],
    ]
    with pytest.raises(DataError, match=r"no travel time from 'D'.*--travel-minutes"):
        travel.among(places, None)


@pytest.mark.parametrize(("row", "message"), [("A,C,-1", "'-1' in col"), ("a,b,6", "a second")])
def test_bad_travel_rows(write, row, message):
    with pytest.raises(DataError, match=f"row 3: {message}"):
        read_travel(write("t.csv", "from,to,minutes", "A,B,5", row))


def test_history_of_several_people(programme, write):
    read = programme("id,start,duration", "yoga,2027-06-14 10:00,5", "quiz,2027-06-14 11:00,5")
    yoga, quiz = read.activities
    log = write("h.csv", "user,activity,attended", "a,yoga,1", "a,quiz,0", "b,quiz,1", "c,quiz,1")
    history = read_history(log, read, "a")
    assert (history.attended, history.crowd) == ({yoga}, {quiz: 2})
    assert not read_history(log, read, "newcomer").attended
    with pytest.raises(ConfigError, match="--attendee"):
        read_history(log, read)
    with pytest.raises(DataError, match=r"row 2: .*did you mean 'yoga'"):
        read_history(write("h.csv", "activity", "yogga"), read)


@pytest.mark.parametrize(("x", "travel", "scale"), [("2", 22, 10), ("2.001", 223, 100)])
def test_instance_distances_are_rounded_down(write, x, travel, scale):
    points = "0 0 0 0 0 0 0 0 50", f"1 {x} 1 10 7 4 1 15 8 3 20"
    problem = read_optw(write("i.txt", "1 1 1 1", "0 0", *points))
    assert problem.travel[problem.origin, 0] == problem.travel[0, problem.destination] == travel
    times = problem.earliest[0], problem.latest[0], problem.duration[0], problem.budget
    assert times == (3 * scale, 20 * scale, 10 * scale, 50 * scale)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["title,start"], "not an orienteering instance"),
        (["1 1 9999 1"], "the limit"),
        (["1 1 1 1", "0 0", "0 0 0 0 0 0 50"], "announces 1 places"),
        (["1 1 1 1", "0 0", "0 0 0 0 0 0 50", "1 1 x 1 1 0 9"], "line 4: expected"),
        (["1 1 1 1", "0 0", "0 0 0 0 0 0 50", "0 1 1 1 1 0 9"], "occurs twice"),
    ],
)
def test_bad_instances(write, lines, message):
    with pytest.raises(DataError, match=message):
        read_optw(write("i.txt", *lines))
