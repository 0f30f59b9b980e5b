import pytest

from tests.service.test_adapting import LABELLED, fill
from tests.sites import SiteEmbedder


@pytest.fixture
def embedder(bundled):
    return SiteEmbedder(bundled)


def test_adapt_reports_before_and_after_and_is_taken_back(passerby, http):
    fill(http)
    said = passerby("adapt").out
    report = http.get("/adapt").json()["metric"]
    assert f"of {LABELLED} people" in said
    assert all(f"{report[when]['mean_ap']:.1f}" in said for when in ("before", "after"))
    assert "The new metric is live" in said

    passerby("adapt", "--undo")
    assert http.get("/adapt").json()["metric"] is None
    assert "no learned metric" in passerby("adapt", "--undo", status=1).err
