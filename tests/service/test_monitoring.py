import json
import logging
import re
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.calls import add, assert_refused, find
from tests.pictures import crop

DASHBOARD = Path(__file__).parents[2] / "deploy" / "grafana-dashboard.json"


def samples(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_count_what_happened_and_name_no_crop(http):
    before = samples(http)
    add(http, crop("red"), crop("blue"), b"", items=[{"id": "secret"}, {}, {}])
    find(http, crop())
    http.delete("/gallery/secret")
    after = samples(http)
    for name, growth in {
        ("passerby_crops_total", "created"): 2,
        ("passerby_crops_total", "rejected"): 1,
        ("passerby_crops_total", "deleted"): 1,
        ("passerby_requests_total", "DELETE /gallery/{id}", "204"): 1,
        ("passerby_stage_seconds_count", "query_search"): 1,
        ("passerby_batch_size_sum",): 3,
        ("passerby_gallery_crops",): 1,
        ("passerby_queue_depth", "crops"): 0,
    }.items():
        assert after[name] - before.get(name, 0) == growth, name
    assert "secret" not in str(after)

    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = " ".join(target["expr"] for panel in panels for target in panel["targets"])
    drawn = set(re.findall(r"(?:passerby|process)_\w+", queries))
    assert len(drawn) >= 8
    assert drawn <= {name for name, *_ in after}


def test_a_failure_is_a_500_whose_id_is_in_the_log(http, backend, monkeypatch, caplog):
    monkeypatch.setattr(backend.crops, "page", lambda *_: 1 / 0)
    with caplog.at_level(logging.ERROR):
        reply = http.get("/gallery", headers={"X-Request-ID": "not <an> id"})
    assert re.fullmatch("[0-9a-f]{16}", reply.headers["x-request-id"])
    assert_refused(reply, 500, reply.headers["x-request-id"])
    assert "ZeroDivisionError" in caplog.text
