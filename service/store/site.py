"""What has been learned of the site's own cameras, each part with the crops that it came from."""

import io
import secrets
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa

from index.adaptation.site_transform import Metric, SiteTransform
from index.descriptors import Keys
from service.domain.audit import Entry
from service.store.audit import write_entry
from service.store.database import Database
from service.store.schema import site

Part = Literal["whitening", "metric"]
METRIC = ("centre", "directions", "gains")
STAMPS = sa.select(site.c.name, site.c.facts["stamp"].as_string()).where(
    site.c.model == sa.bindparam("model")
)


@dataclass(frozen=True)
class Learned:
    transform: SiteTransform
    sources: list[Keys]  # It is dropped once every crop of any one of these groups is deleted.
    report: dict[str, Any] | None = None


class Site:
    """All of it is for one model's vectors."""

    def __init__(self, database: Database, model: str) -> None:
        self._database, self._model = database, model

    def stamps(self) -> dict[str, str]:
        """By part, a word that changes whenever the part does."""
        return {row[0]: row[1] for row in self._database.rows(STAMPS, model=self._model)}

    def another_model_has_a_metric(self) -> bool:
        others = sa.select(site.c.name).where(site.c.name == "metric", site.c.model != self._model)
        return bool(self._database.rows(others))

    def load(self, part: Part) -> Learned | None:
        if not (rows := self._database.rows(site.select().filter_by(name=part, model=self._model))):
            return None
        facts, arrays = rows[0].facts, dict(np.load(io.BytesIO(rows[0].arrays)))
        offsets = dict(zip(facts.get("cameras", []), arrays.get("offsets", []), strict=True))
        metric = Metric(*(arrays[name] for name in METRIC))
        sources = [keys for name, keys in arrays.items() if name.startswith("arr_")]
        return Learned(
            SiteTransform(offsets, metric, facts["stripe_share"]), sources, facts["report"]
        )

    def note(self, entry: Entry) -> None:
        with self._database.transaction() as connection:
            write_entry(connection, entry)

    def save(self, part: Part, learned: Learned | None, entry: Entry | None = None) -> None:
        """None drops the part."""
        with self._database.transaction() as connection:
            dropped = connection.execute(site.delete().filter_by(name=part, model=self._model))
            if learned:
                row = {"name": part, "model": self._model}
                connection.execute(site.insert(), row | _packed(learned))
            if entry and (learned or dropped.rowcount):
                write_entry(connection, entry)


def _packed(learned: Learned) -> dict[str, Any]:
    transform, file = learned.transform, io.BytesIO()
    offsets = np.array([*transform.offsets.values()], np.float32)
    np.savez(file, *learned.sources, offsets=offsets, **vars(transform.metric))
    facts = {"cameras": [*transform.offsets], "stripe_share": transform.stripe_share}
    stamped = facts | {"report": learned.report, "stamp": secrets.token_hex(8)}
    return {"facts": stamped, "arrays": file.getvalue()}
