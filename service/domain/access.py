"""Who is calling, and in what role."""

from dataclasses import dataclass
from enum import StrEnum

# Names in the audit trail that are no stored key's.
OWNER, LOCAL, SERVER = BUILT_IN = ("owner", "local", "server")


class Role(StrEnum):
    ingest = "ingest"
    search = "search"
    monitor = "monitor"
    admin = "admin"


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role = Role.admin
    address: str | None = None
    request_id: str | None = None
