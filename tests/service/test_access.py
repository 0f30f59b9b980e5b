import pytest

from tests.calls import add, assert_refused, post
from tests.pictures import crop
from tests.services import in_process

OPEN = {"GET /healthz", "GET /readyz"}
ALLOWED = {
    "ingest": {"POST /gallery"},
    "monitor": {"GET /metrics"},
    "search": {
        *(f"POST /{name}" for name in ("query", "export", "explain", "verify", "embed", "label")),
        *(f"GET /{name}" for name in ("gallery", "gallery/{id}", "gallery/{id}/image", "info")),
        *("POST /standing-queries", "GET /standing-queries", "DELETE /standing-queries/{id}"),
        *("GET /standing-queries/{id}/image", "GET /alerts", "POST /alerts/acknowledge"),
        *("POST /route", "POST /detect", "GET /cameras", "GET /cameras/links"),
        *("GET /pairs", "POST /pairs", "POST /labels", "POST /cases", "GET /cases"),
        *(f"GET /cases/{{id}}{part}" for part in ("", "/image", "/report")),
        *("POST /cases/{id}", "POST /cases/{id}/marks", "POST /export/note"),
    },
}


def new_key(http, name, role):
    reply = http.post("/keys", data={"name": name, "role": role})
    assert reply.status_code == 201, reply.text
    return {"Authorization": f"Bearer {reply.json()['key']}"}


def test_every_route_with_every_role_and_with_none(http):
    paths = http.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert routes > OPEN.union(*ALLOWED.values())
    callers = [(new_key(http, role, role), 403, allowed) for role, allowed in ALLOWED.items()]
    callers.append((new_key(http, "boss", "Admin"), None, routes))
    for header in (b"", b"Bearer", b"Bearer wrong", b"Basic key", b"Bearer k\xe9y"):
        callers.append(({b"Authorization": header}, 401, set()))
    for headers, refusal, allowed in callers:
        for route in routes:
            reply = http.request(*route.split(), headers=headers)
            if route in allowed | OPEN:
                assert reply.status_code in (200, 404, 422), route
            else:
                assert_refused(reply, refusal, "Authorization")


def test_a_key_is_stored_hashed_and_works_until_it_is_revoked(embedder, tmp_path):
    with in_process(embedder, tmp_path) as service:
        ann, bob = (new_key(service.http, name, "search") for name in ("ann", "bob"))
        assert service.http.delete("/keys/bob").status_code == 204
        assert service.http.get("/info", headers=bob).status_code == 401
    secret = ann["Authorization"].split()[1].encode()
    assert not any(secret in path.read_bytes() for path in tmp_path.iterdir())
    with in_process(embedder, tmp_path) as service:
        http = service.http
        assert http.get("/info", headers=ann).json()["key"] == {"name": "ann", "role": "search"}
        assert http.get("/info", headers=bob).status_code == 401
        listed = http.get("/keys").json()["items"]
        assert [(key["name"], bool(key["revoked"])) for key in listed] == [("ann", 0), ("bob", 1)]
        assert not any("key" in key for key in listed)


@pytest.mark.parametrize("name", ["ann", "ANN", "Owner"])
def test_a_name_means_one_key_for_good(http, name):
    new_key(http, "ann", "search")
    http.delete("/keys/ann")
    assert_refused(post(http, "/keys", name=name, role="admin"), 409, "is taken")
    assert_refused(http.delete("/keys/nobody"), 404, "nobody")


def test_every_reply_forbids_other_origins_and_caches(http):
    add(http, crop(), id="x")
    elsewhere = {"Origin": "https://elsewhere.example", "Access-Control-Request-Method": "GET"}
    for method, path in (("GET", "/"), ("GET", "/gallery/x/image"), ("OPTIONS", "/gallery")):
        headers = http.request(method, path, headers=elsewhere).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["cache-control"] == "no-store"
        assert not any(name.startswith("access-control") for name in headers)
