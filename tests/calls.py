"""The API's calls, as the tests make them."""

import json

from service.api.problems import STATUSES, URN
from tests.pictures import files


def post(http, path, *pictures, **fields):
    if isinstance(fields.get("items"), list):
        fields["items"] = json.dumps(fields["items"])
    return http.post(path, files=files(*pictures), data=fields)


def add(http, *pictures, **fields):
    reply = post(http, "/gallery", *pictures, **fields)
    assert reply.status_code == 200, reply.text
    return reply.json()["items"]


def find(http, *pictures, **fields):
    reply = post(http, "/query", *pictures, **fields)
    assert reply.status_code == 200, reply.text
    return reply.json()["matches"]


def column(rows, name):
    return [row[name] for row in rows]


def assert_refused(reply, status, cause):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    assert STATUSES[reply.json()["type"].removeprefix(URN)] == status
    assert cause in reply.json()["detail"]
