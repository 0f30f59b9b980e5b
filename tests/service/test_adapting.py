import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from model.datasets.holdout import fingerprint, pixel_digest
from model.datasets.layouts import read_test_set, read_training_set
from model.runtime.pictures import decode, read_crop
from service.client.http import Client
from service.evaluation.training_set import labelled_records, write_training_set
from service.search import labelled as labels
from service.store.change_log import ChangeLog
from tests.calls import add, assert_refused, column, find, post
from tests.hash_model import HashEmbedder, noise, speck
from tests.services import eventually, in_process, run_sql, sync_of
from tests.sites import SiteEmbedder

PEOPLE, LABELLED = 100, 70


@pytest.fixture
def embedder(bundled):
    return SiteEmbedder(bundled)


def fill(http, labelled=LABELLED):
    items = [
        {
            "id": n,
            "camera_id": f"c{n % 3}",
            "label": f"{'pP'[n % 2]}/{n // 3}" if n < 3 * labelled else None,
        }
        for n in range(3 * PEOPLE)
    ]
    add(http, *map(speck, range(3 * PEOPLE)), items=items)
    eventually(lambda: http.get("/adapt").json()["corrected_cameras"])


def answers(http):
    """For the people without labels: the first match on another camera."""
    asked = range(3 * LABELLED, 3 * PEOPLE, 3)
    return {n: find(http, gallery_id=n, exclude_camera="c0", top_k=1)[0] for n in asked}


def found(answers):
    return sum(int(match["id"]) // 3 == n // 3 for n, match in answers.items())


def test_a_metric_goes_live_survives_a_restart_and_is_taken_back(serve, embedder, tmp_path):
    with serve(embedder, tmp_path) as service:
        fill(service.http)
        before, embedded = answers(service.http), embedder.embedded
        report = service.http.post("/adapt").json()
        after = answers(service.http)
    assert (report["applied"], report["people"], embedder.embedded) == (True, LABELLED, embedded)
    assert found(after) >= found(before) + 5
    assert report["after"]["mean_ap"] > report["before"]["mean_ap"]

    with serve(embedder, tmp_path) as service:
        http = service.http
        assert (answers(http), http.get("/adapt").json()["metric"]) == (after, report)
        assert find(http, speck(0), camera_id="c0")[0]["score"] == pytest.approx(1, abs=2e-3)
        assert find(http, speck(0))[0]["id"] == "0"
        assert_refused(post(http, "/query", speck(0), camera_id="C0"), 422, "match exactly")
        assert http.delete("/adapt").status_code == 204
        assert answers(http) == before
        assert_refused(http.delete("/adapt"), 404, "no learned metric")


@pytest.mark.parametrize("shares_index", [False, True])
def test_replicas_take_up_each_others_metric(embedder, postgres, milvus, tmp_path, shares_index):
    shared = embedder, tmp_path, postgres.new_database(), shares_index and milvus.url
    with in_process(*shared) as a, in_process(*shared) as b:
        fill(a.http)
        assert a.http.post("/adapt").json()["applied"]
        eventually(lambda: sync_of(b).view.transform.digest() == sync_of(a).view.transform.digest())
        assert column(find(b.http, speck(299)), "score") == column(
            find(a.http, speck(299)), "score"
        )
        assert b.http.delete("/adapt").status_code == 204
        eventually(lambda: sync_of(a).view.transform.stripe_share is None)


def test_the_gallery_goes_on_while_a_second_index_is_filled(service, monkeypatch):
    http, log = service.http, ChangeLog
    fill(http)
    http.delete("/gallery/299")
    halfway, go_on, stretch = threading.Event(), threading.Event(), log.stretch

    def slowly(self, after, *rest):
        if after > 0:
            halfway.set()
            go_on.wait(60)
        return stretch(self, after, *rest)

    monkeypatch.setattr(log, "stretch", slowly)
    with ThreadPoolExecutor(1) as pool:
        learning = pool.submit(http.post, "/adapt")
        assert halfway.wait(60)
        http.delete("/gallery/298")
        add(http, speck(299), id="299")
        service.backend.models.tidy()
        meanwhile = find(http, speck(299)), http.get("/adapt").json(), http.post("/adapt")
        go_on.set()
    assert (meanwhile[0][0]["id"], meanwhile[1]["progress"] > 0) == ("299", True)
    assert_refused(meanwhile[2], 409, "being changed")
    assert learning.result().json()["applied"]
    assert (find(http, speck(299))[0]["id"], len(sync_of(service).view.index)) == ("299", 299)


@pytest.mark.parametrize("labels_help", [True, False])
def test_a_new_model_learns_its_own_metric_or_says_why_not(
    embedder, bundled, tmp_path, labels_help
):
    with in_process(embedder, tmp_path) as service:
        fill(service.http)
        assert service.http.post("/adapt").json()["applied"]
    new = (SiteEmbedder if labels_help else HashEmbedder)(bundled, "new")
    with in_process(new, tmp_path, copies=[embedder]) as service:
        eventually(lambda: service.http.get("/info").json()["model"].endswith("new"))
        assert bool(service.http.get("/adapt").json()["metric"]) == labels_help
        assert len(service.http.get("/audit?action=drop_metric").json()["items"]) != labels_help


def test_what_was_learned_goes_with_the_last_of_its_crops(service):
    http = service.http
    fill(http)
    assert http.post("/adapt").json()["applied"]
    http.delete("/gallery", params={"id": list(range(1, 3 * LABELLED))})
    eventually(lambda: len(sync_of(service).view.looks.rows()) < 100)
    service.backend.models.current.adaptation.follow()
    assert http.get("/adapt").json()["metric"]
    http.delete("/gallery/0")
    eventually(lambda: not http.get("/adapt").json()["metric"])
    http.delete("/gallery?since=2000-01-01T00:00Z")
    eventually(lambda: not run_sql(service.database.path, "SELECT name FROM site"))
    eventually(lambda: not http.get("/adapt").json()["corrected_cameras"])


@pytest.mark.parametrize("known_by", ["pixels", "file"])
def test_the_report_leaves_out_those_whom_the_model_was_trained_on(embedder, tmp_path, known_by):
    def mark(seed):
        pixels = pixel_digest(decode(speck(seed))).hex()[:12]
        return pixels if known_by == "pixels" else fingerprint(stored[seed])

    with in_process(embedder, tmp_path) as service:
        fill(service.http, labelled=PEOPLE)
        stored = {n: service.http.get(f"/gallery/{n}/image").content for n in range(0, 90, 3)}
    embedder.manifest = replace(embedder.manifest, fingerprints=[*map(mark, stored)])
    with in_process(embedder, tmp_path) as service:
        report = service.http.post("/adapt").json()
    assert (report["people"], report["trained_on"]) == (70, 30)


def test_too_few_labels_are_counted(http):
    fill(http, labelled=48)
    post(http, "/label", gallery_id="299", label="alone")
    assert_refused(http.post("/adapt"), 422, "has 48, and 1 on one camera only: label 12 more")


def test_past_the_limit_each_person_keeps_crops_of_two_views():
    rows = [(key, str(key % 2000), "rare" if key < 2000 else "busy", key) for key in range(40_000)]
    picks = labels.pick_labelled(rows)
    assert len(picks) == labels.MAX_CROPS
    assert len(set(picks.values())) == 2 * labels.MAX_PEOPLE


def test_the_labelled_crops_become_a_training_set(http, tmp_path):
    fill(http, labelled=10)
    with closing(Client("http://testserver", "")) as client:
        client.http = http
        people = write_training_set(client, labelled_records(client), tmp_path / "set", 0.2, int)
    assert people == {"train": 8, "test": 2}
    training, (_, test) = read_training_set(tmp_path / "set"), read_test_set(tmp_path / "set")
    numbers = {noise(n).tobytes(): n for n in range(30)}
    truth = {(s.person, numbers[read_crop(s.path).tobytes()] // 3) for s in training + test}
    assert (len(training), len(test), len(truth)) == (24, 6, 10)
    assert {sample.camera for sample in test} == {"c1", "c2", "c3"}
