"""The fields of the calls for standing queries, alerts and webhooks."""

import uuid
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, HttpUrl, model_validator

from service.api.requests.common import Shown
from service.domain import limits
from service.domain.access import Caller
from service.domain.alerts import StandingQuery
from service.domain.fields import AnyCase, CropId, Expiry, Fields, Length, Text


class StandingForm(Shown):
    expires: Expiry = Field(description="A length of time, such as 8h, or a time with a zone.")
    name: Text | None = Field(None, description="What its alerts call it.")
    webhook: Text | None = Field(None, description="The webhook's name, if there are several.")
    inbox_only: bool = Field(False, description="Send its alerts to no webhook.")
    camera: list[Text] = Field([], description="Only these cameras.")
    exclude_camera: list[Text] = Field([], description="None of these cameras.")
    verdict: Annotated[Literal["sure", "possible"], AnyCase] = Field(
        "sure", description="The least verdict that raises an alert."
    )
    min_score: FiniteFloat | None = Field(
        None, le=1, description="A match must also score this much."
    )
    cooldown: Length | None = Field(None, description="No two alerts within this, such as 10m.")
    old_footage: bool = Field(False, description="Alert on crops that come over an hour late too.")

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if self.webhook and self.inbox_only:
            raise ValueError("webhook: give either a webhook or inbox_only")
        return self

    def query(self, by: Caller) -> StandingQuery:
        return StandingQuery(
            id=uuid.uuid4().hex,
            who=by.name,
            created=datetime.now(UTC),
            cooldown_seconds=self.cooldown.total_seconds() if self.cooldown else 0,
            **{name: value for name, value in self if name in StandingQuery.model_fields},
        )


class AlertListing(Fields):
    limit: int = Field(100, ge=1, le=limits.PAGE, description="The most alerts to give.")
    all: bool = Field(False, description="Also those that have been acknowledged.")


class AcknowledgeForm(Fields):
    id: list[Text] = Field(max_length=limits.PAGE, description="The alerts.")


def _with_scheme(value: object) -> object:
    if not str(value).strip().lower().startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    return value


class WebhookForm(Fields):
    name: CropId = Field(description="What standing queries call it.")
    url: Annotated[HttpUrl, BeforeValidator(_with_scheme)] = Field(
        description="Events are posted here."
    )
