from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.errors import ModelError
from service.domain.errors import ServiceError
from service.sources.listing import Listing
from service.sources.times import Clock
from tests.hash_model import speck


@pytest.fixture
def read(tmp_path):
    (tmp_path / "in").mkdir()
    for number, name in enumerate("ab"):
        (tmp_path / "in" / f"{name}.png").write_bytes(speck(number))

    def read(text, zone="Europe/Berlin", order=None):
        (tmp_path / "list.csv").write_bytes(text.encode())
        return list(Listing(tmp_path / "list.csv", {}, zone, order).offers())

    return read


@pytest.mark.parametrize(
    "text",
    [
        "path,camera,time\nin/a.png,Tür,2026-03-04T08:30:00Z\nin/b.png,2,2026-03-14T20:00:00Z",
        "\ufeffFile;Camera ID;Timestamp\r\nin\\a.png;Tür;04.03.2026 09:30\r\n;;\r\nin\\b.png;2;14.03.26 21:00",
        "sep=\t\nImage\n\nNote\tPATH\tCam\tDate\tTime\nx\tin/a.png\tTür\t3/4/2026\t9:30 AM\n\tin/b.png\t2\t3/14/2026\t9:00 pm",
        'Path, Camera, Time\n"in/a.png", Tür, 04/03/2026 10:30 GMT+2\n\nin/b.png, 2, "March 14, 2026 21:00"\nin/a.png,Tür,25/03/2026 1:00',
        "path;camera;time\nin/a.png;Tür;46085,3958333333\nin/b.png;2;1773518400",
        "path,camera,time\nin/a.png,Tür,2026/03/04 09:30:00\nin/b.png,2,14-Mar-2026 20:00 UTC",
        "path\u00a0,camera,time\n\u202ain/a.png\u00a0,\u00a0Tür\u200b,4.\u00a03.\u00a02026\u00a09.30\nin/b.png,2,14-Mar-26 9:00\u202fPM",
        'path,camera,time,note\nin/a.png,Tür,3/4/26 9:30,"tall,\nin a ""red"" hat, with a bag"\npath,camera,time,note\nin/b.png,"2" ,3/14/26 21:00,6\' 2"',
    ],
)  # fmt: skip
def test_a_list_reads_the_same_however_it_was_saved(read, text):
    crops = read(text)[:2]
    seen = [
        (c.picture, c.item["camera_id"], datetime.fromisoformat(c.item["timestamp"])) for c in crops
    ]
    assert seen == [
        (speck(0), "Tür", datetime(2026, 3, 4, 8, 30, tzinfo=UTC)),
        (speck(1), "2", datetime(2026, 3, 14, 20, tzinfo=UTC)),
    ]


@pytest.mark.parametrize(
    ("text", "zone", "cause"),
    [
        ("path,time\nin/a.png,03/04/2026 09:30", "UTC", "line 2.*--date-order"),
        ("path,time\nin/a.png,2026-03-04 09:30", None, "--timezone"),
        ("path,time\nin/a.png,2026-03-04 09:30", "Berlin", "is no zone"),
        ("path,time\nin/a.png,26-03-14 09:30\nin/b.png,26-03-15 09:30", "UTC", "line 2.*ambiguous.*2014-03-26.*2026-03-14"),
        ("path,time\nin/a.png,14/03/26T09:30Z", "UTC", "ambiguous"),
        ("path,time\nin/a.png,03 04 2026 09:30", "UTC", "ambiguous"),
        ('path,label\nin/a.png,"Ann', None, "line 2: a quote"),
        ('path,note\nin/a.png,"tall\nin/b.png,6 foot 2"', None, "line 2: a quote"),
        ('path,note\nin/a.png,"tall\n' + "in/b.png,x\n" * 20_000, None, "line 2: a quote"),
        ("in/a.png,Ann\npath,label\nin/b.png,Bo", None, "line 1: this row is above the header"),
        ("camera,time\ndoor,", None, "no header row"),
        ("file,image\na,b", None, "could each be the path"),
    ],
    ids=lambda value: str(value)[:50],
)  # fmt: skip
def test_an_unclear_list_sends_nothing(read, text, zone, cause):
    with pytest.raises((ServiceError, ModelError), match=cause):
        read(text, zone)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("in/c.png,", "there is no file"),
        ("in/a.png,,Smith", "more cells"),
        ("in/a.png,#N/A", "a spreadsheet"),
        ("in/a.png,1.77352E+12", "a spreadsheet"),
        ("in/a.png,09:30", "whole date"),
        ("in/a.png,260314 09:30", "ambiguous"),
        ("in/a.png,2026-03-04", "time of day"),
        ("in/a.png,2026-10-25 02:30", "clocks changed"),
        ("in/a.png,2026-03-04 09:30 CST", "several zones"),
        ("in/a.png,03/14/2026 09:30", "order dmy"),
    ],
)
def test_a_bad_row_is_refused_alone(read, row, cause):
    bad, good = read(f"path,time\n{row}\nin/b.png,", order="dmy")
    assert (bad.status, bad.name[-6:], good.picture) == ("rejected", "line 2", speck(1))
    assert cause in bad.error


@given(
    st.lists(st.sampled_from(["x", "", '"a, b"', '"a\nb"', '5" tall']), min_size=1, max_size=6),
    st.data(),
)
def test_an_open_quote_is_refused_on_its_own_line(read, notes, data):
    rows = [f"in/a.png,{note}\n" for note in notes]
    assert len(read("path,note\n" + "".join(rows))) == len(rows)
    place = data.draw(st.integers(0, len(rows) - 1))
    rows[place] = 'in/a.png,"tall\n'
    line = 2 + "".join(rows[:place]).count("\n")
    with pytest.raises(ModelError, match=f"line {line}: a quote"):
        read("path,note\n" + "".join(rows))


@pytest.mark.parametrize(
    ("order", "day"), [("ymd", "2012-03-04"), ("dmy", "2004-03-12"), ("mdy", "2004-12-03")]
)
def test_the_order_settles_a_two_digit_year(read, order, day):
    (crop,) = read("path,time\nin/a.png,12-03-04 09:30", "UTC", order)
    assert crop.item["timestamp"] == f"{day}T09:30:00+00:00"


def test_one_picture_may_be_listed_twice(read):
    crops = read("path,camera,time\nin/a.png,door,1773518400\nin/a.png,yard,1773604800")
    assert [(c.picture, c.item["camera_id"], c.item["timestamp"][:10]) for c in crops] == [
        (speck(0), "door", "2026-03-14"),
        (speck(0), "yard", "2026-03-15"),
    ]


def test_a_no_break_space_is_a_space_unless_a_files_name_has_it(read, tmp_path):
    (tmp_path / "9\u202fAM.png").write_bytes(speck(2))
    (tmp_path / "Zoe\u0308 1.png").write_bytes(speck(3))
    crops = read("path,camera\n9\u202fAM.png,Front\u00a0Door\nZoë\u00a01.png,Front Door")
    assert [(c.picture, c.item["camera_id"]) for c in crops] == [
        (speck(2), "Front Door"),
        (speck(3), "Front Door"),
    ]


@pytest.mark.parametrize(
    "corners",
    ["1024;10.5;1100.25;200", "1,024;10.5;1,100.25;200", "1.024;10,5;1.100,25;200,000", "1\u00a0024;1.05e1;1 100,25;200"],
)  # fmt: skip
def test_a_box_is_the_same_however_its_numbers_are_written(read, corners):
    (crop,) = read(f"path;x1;y1;x2;y2\nin/a.png;{corners}")
    assert crop.item["box"] == [1024, 10.5, 1100.25, 200]


def test_thousands_are_not_taken_for_decimals(read):
    (refused,) = read("path;x1;y1;x2;y2\nin/a.png;1.024;0;1.100;200")
    assert "1.024 could have thousands" in refused.error
    (crop,) = read("path;x1;y1;x2;y2\nin/a.png;1,024;0;60,5;200")
    assert crop.item["box"] == [1.024, 0, 60.5, 200]
    crops = read("path;track\nin/a.png;1\nin/b.png;1,000")
    assert [crop.item["track_id"] for crop in crops] == ["1", "1,000"]


def test_na_is_a_gap_only_among_numbers(read):
    crops = read("path,track,label\nin/a.png,7,Bo\nin/b.png,NA,Na")
    assert [(c.item["track_id"], c.item["label"]) for c in crops] == [("7", "Bo"), ("", "Na")]


def test_whole_numbers_lose_the_decimals_that_a_program_gave_them(read):
    crops = read("path,track,camera\nin/a.png,7.0,1.0\nin/b.png,,1.5")
    assert [(c.item["track_id"], c.item["camera_id"]) for c in crops] == [("7", "1.0"), ("", "1.5")]


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        ["%d/%m/%Y %T", "%m-%d-%Y %I:%M:%S %p", "%Y.%m.%d %T", "%d %b %Y, %T", "%Y%m%d %T"]
    ),
)
def test_a_time_is_read_rightly_or_not_at_all(moment, spelling):
    text = moment.strftime(spelling)
    unclear = spelling[1] != "Y" and "%b" not in spelling and 13 > moment.day != moment.month
    if unclear:
        with pytest.raises(ServiceError):
            Clock.for_column([text], "UTC", None).read(text)
    else:
        read = Clock.for_column([text], "UTC", None).read(text)
        assert read == moment.replace(microsecond=0, tzinfo=UTC)


@given(
    st.lists(st.dates(date(2000, 1, 1), date(2060, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(["ymd", "dmy", "mdy"]),
    st.sampled_from("-/"),
)
def test_a_two_digit_year_is_never_misread(days, order, mark):
    texts = [day.strftime(mark.join(f"%{part}" for part in order) + " 09:30") for day in days]
    told, untold = (Clock.for_column(texts, "UTC", given) for given in (order, None))
    for day, text in zip(days, texts, strict=True):
        assert told.read(text).date() == day
        with suppress(ServiceError):
            assert untold.read(text).date() == day
