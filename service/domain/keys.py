"""An API key, as the store and the API both see it."""

from datetime import datetime

from pydantic import BaseModel, Field

from service.domain.access import Role


class Key(BaseModel):
    name: str
    role: Role
    created: datetime
    revoked: datetime | None


class NewKey(Key):
    key: str = Field(description="Shown this once: the server keeps only its digest.")
