import numpy as np
import pytest
from PIL import Image

from examples.draw import OUTFITS
from tests.calls import add, assert_refused, column, find, post
from tests.pictures import crop, drawn, encoded


@pytest.fixture
def filled(http):
    """Each outfit on camera a at 08:00, on b at 09:00, and on no camera at 10:00."""
    for hour, camera in enumerate(["a", "b", None], start=8):
        items = [{"id": f"{name}-{hour}", "label": name, "camera_id": camera} for name in OUTFITS]
        pictures = (crop(name, hour) for name in OUTFITS)
        add(http, *pictures, items=items, timestamp=f"2026-03-14T{hour:02}:00:00Z")
    return http


@pytest.mark.parametrize("rerank", [False, True])
def test_an_empty_gallery_gives_an_empty_list(http, rerank):
    assert find(http, crop(), rerank=rerank) == []


@pytest.mark.parametrize("rerank", [False, True])
def test_a_new_picture_finds_its_person(filled, rerank):
    for name in OUTFITS:
        matches = find(filled, crop(name, 99), rerank=rerank)
        assert column(matches[:3], "label") == [name] * 3
        assert column(matches, "rank") == list(range(1, 11))
        assert column(matches, "score") == sorted(column(matches, "score"), reverse=True)


def test_a_stored_crop_asks_as_its_picture_does(filled):
    by_picture, by_id = find(filled, crop("red", 8)), find(filled, gallery_id="red-8")
    assert column(by_id, "id") == column(by_picture, "id")
    assert by_id[0]["score"] == pytest.approx(1, abs=2e-3)
    assert_refused(post(filled, "/query", gallery_id="nobody"), 404, "nobody")


def test_several_pictures_are_combined(filled):
    matches = find(filled, crop("red", 8), crop("blue", 8), top_k=6)
    assert sorted(column(matches, "label")) == ["blue"] * 3 + ["red"] * 3


def test_the_format_does_not_change_the_match(filled):
    saved = [encoded(drawn("green", 9), format) for format in ("JPEG", "WEBP", "BMP", "TIFF")]
    for data in saved:
        reply = filled.post("/query", files={"image": ("../x.txt", data, "text/plain")})
        assert reply.json()["matches"][0]["label"] == "green"


@pytest.mark.every_engine
def test_filters_choose_the_same_crops_in_a_query_and_a_listing(filled):
    for filters, hours in [
        ({"camera": "a"}, [8]),
        ({"camera": ["a", "b"]}, [8, 9]),
        ({"camera": "a' OR 1=1 --"}, []),
        ({"exclude_camera": "a"}, [9, 10]),
        ({"since": "2026-03-14T10:00:00+01:00"}, [9, 10]),
        ({"until": "2026-03-14T09:00:00Z", "exclude_camera": ["a", "z"]}, [9]),
    ]:
        expected = {f"{name}-{hour}" for name in OUTFITS for hour in hours}
        assert set(column(filled.get("/gallery", params=filters).json()["items"], "id")) == expected
        for rerank in (False, True):
            found = find(filled, gallery_id="red-8", top_k=100, rerank=rerank, **filters)
            assert set(column(found, "id")) == expected


def test_min_score_cuts_at_the_score_shown(filled):
    matches = find(filled, crop())
    assert find(filled, crop(), min_score=matches[3]["score"]) == matches[:4]


def test_a_field_in_the_url_counts_too(filled):
    assert len(post(filled, "/query?top_k=2", crop()).json()["matches"]) == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"top_k": 0}, "top_k"),
        ({"top_k": 1001}, "top_k"),
        ({"rerank": "perhaps"}, "rerank"),
        ({"min_score": "nan"}, "min_score"),
        ({"since": "2026-03-14 09:00"}, "since: '2026-03-14 09:00' has no time zone"),
        ({"since": "2026-03-15T00:00Z", "until": "2026-03-14T00:00Z"}, "later than until"),
        ({"cameras": "a"}, "cameras: no such field"),
        ({"image": "crop.jpg"}, "image: send it as a file"),
    ],
)
def test_a_bad_field_is_named(http, fields, cause):
    assert_refused(post(http, "/query", crop(), **fields), 422, cause)


def test_a_query_needs_good_pictures(http):
    assert_refused(post(http, "/query"), 422, "image: send a picture")
    assert_refused(post(http, "/query", crop(), b""), 422, "image 2: the file is empty")


def test_embed_gives_unit_vectors_in_order_and_stores_nothing(http):
    pictures = crop("red", 1), crop("blue", 1), crop("red", 2)
    red, blue, red_again = np.array(post(http, "/embed", *pictures).json()["vectors"])
    assert (len(red), red @ red) == (512, pytest.approx(1))
    assert red @ red_again > red @ blue + 0.2
    assert http.get("/gallery").json() == {"items": [], "next_cursor": None}


@pytest.mark.every_engine
def test_neither_filters_nor_reranking_change_a_verdict(filled):
    def verdicts(**fields):
        return {m["id"]: m["is_match"] for m in find(filled, crop("red", 8), top_k=18, **fields)}

    plain = verdicts()
    assert plain["red-8"] is True
    assert {crop_id.split("-")[0] for crop_id, is_match in plain.items() if is_match} == {"red"}
    assert verdicts(rerank=True) == plain
    assert verdicts(camera="b").items() < plain.items()


@pytest.mark.parametrize(("level", "slope", "noise"), [(0, 0, 0), (255, 0, 0), (90, 60, 6)])
def test_a_flat_picture_is_no_match_even_for_itself(filled, level, slope, noise):
    light = level + slope * np.linspace(0, 1, 128)[:, None, None]
    pixels = light + noise * np.random.default_rng(0).normal(size=(128, 64, 3))
    flat = encoded(Image.fromarray(pixels.astype(np.uint8)))
    add(filled, flat, id="flat")
    assert set(column(find(filled, flat, top_k=19), "verdict")) == {"unlikely"}
    assert "flat" not in column(find(filled, crop(), top_k=19, verdict="possible"), "id")
    assert post(filled, "/verify", flat, flat).json()["is_match"] is False


def test_verify_judges_two_pictures_either_way_round(http):
    same = post(http, "/verify", crop("red", 1), crop("red", 2)).json()
    other = post(http, "/verify", crop("red", 1), crop("blue", 1)).json()
    assert (same["is_match"], other["is_match"]) == (True, False)
    assert post(http, "/verify", crop("blue", 1), crop("red", 1)).json() == other
    assert_refused(post(http, "/verify", crop()), 422, "image: ")


@pytest.mark.parametrize("name", ["A", "a,b", '["a"]', "z; b"])
def test_a_mistyped_camera_is_refused_instead_of_ignored(filled, name):
    assert_refused(post(filled, "/query", crop(), exclude_camera=name), 422, "match exactly")
    assert_refused(filled.get("/gallery", params={"camera": name}), 422, "match exactly")
    add(filled, crop(), id="x", camera_id=name)
    assert column(find(filled, crop(), camera=name), "id") == ["x"]
