"""Requests made up from the OpenAPI description. FUZZ sets how many for each call."""

import os

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.calls import add
from tests.hash_model import HashEmbedder, speck
from tests.services import in_process

schemathesis.openapi.format("binary", st.sampled_from([speck(0), speck(2), speck(3)[:60], b""]))


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.param == "postgres" and request.getfixturevalue("postgres").new_database()


@pytest.mark.parametrize("mode", list(GenerationMode))
def test_no_request_gives_a_500_or_an_undescribed_reply(bundled, tmp_path, mode, database):
    @settings(max_examples=int(os.environ.get("FUZZ", 5)), phases=[Phase.generate])
    @given(data=st.data())
    def fuzz(operation, data):
        case = data.draw(operation.as_strategy(mode))
        case.call_and_validate(
            headers={"Authorization": "Bearer key"},
            checks=[not_a_server_error, response_schema_conformance],
        )

    with in_process(HashEmbedder(bundled), tmp_path, database) as service:
        add(service.http, speck(0), speck(1), items=[{"id": "0"}, {"id": "1"}], track_id="0")
        schema = schemathesis.openapi.from_asgi("/openapi.json", service.app)
        schema.config.generation.update(with_security_parameters=False)
        for found in schema.get_all_operations():
            operation = found.ok()
            any_text_will_do = operation.path_parameters and mode == GenerationMode.POSITIVE
            if operation.label == "POST /webhooks":  # events would go to made-up addresses
                continue
            if operation.body or operation.query or any_text_will_do:
                fuzz(operation)
