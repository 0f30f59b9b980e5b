from datetime import UTC, datetime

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
        ("camera,time\ndoor,", None, "no header row"),
        ("file,image\na,b", None, "could each be the path"),
    ],
)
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
