"""What has been learned of the site's own cameras, and the crops that it is learned from."""

import io
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from index.adaptation.camera_means import CameraMean
from index.adaptation.site_transform import Learned, Metric
from index.descriptors import Floats, Keys
from index.scoring.verdict import Calibration
from service.domain.access import SERVER, Caller
from service.store.audit import Entry
from service.store.database import Database
from service.store.schema import crops, site


class Estimate(NamedTuple):
    crops: int  # that the camera had then
    mean: CameraMean


class Site:
    """All of it is for one model's vectors."""

    def __init__(self, database: Database, model: str) -> None:
        self._database, self._model = database, model

    def drop_other_models(self) -> bool:
        """True if a learned metric was among what it dropped."""
        with self._database.transaction() as connection:
            others = site.delete().where(site.c.model != self._model).returning(site.c.name)
            if dropped := "metric" in connection.scalars(others).all():
                Entry.of(Caller(SERVER), "drop_metric", cause="the model changed").write(connection)
        return dropped

    def metric(self) -> tuple[Learned, dict[str, Any]] | None:
        """With the report that was saved beside it."""
        if not (saved := self._load("metric")):
            return None
        facts, arrays = saved
        calibration = Calibration(**facts["calibration"])
        return Learned(Metric(**arrays), facts["stripe_share"], calibration), facts["report"]

    def save_metric(self, learned: Learned, report: dict[str, Any], entry: Entry) -> None:
        facts = {"stripe_share": learned.stripe_share, "calibration": asdict(learned.calibration)}
        with self._database.transaction() as connection:
            self._save(connection, "metric", facts | {"report": report}, vars(learned.metric))
            entry.write(connection)

    def drop_metric(self, entry: Entry) -> None:
        with self._database.transaction() as connection:
            connection.execute(site.delete().filter_by(name="metric"))
            entry.write(connection)

    def offsets(self) -> dict[str, Floats]:
        """Those that are live. They lag behind `cameras` until a change is worth a new index."""
        facts, arrays = self._load("offsets") or ({"cameras": []}, {"offsets": []})
        return dict(zip(facts["cameras"], arrays["offsets"], strict=True))

    def save_offsets(self, offsets: Mapping[str, Floats]) -> None:
        arrays = {"offsets": np.array([*offsets.values()], np.float32)}
        with self._database.transaction() as connection:
            self._save(connection, "offsets", {"cameras": [*offsets]}, arrays)

    def stamps(self) -> set[str]:
        """They change whenever the metric or the offsets do."""
        live = site.c.name.in_(["metric", "offsets"]) & (site.c.model == self._model)
        rows = self._database.rows(sa.select(site.c.facts["stamp"].as_string()).where(live))
        return {stamp for (stamp,) in rows}

    def cameras(self) -> dict[str, Estimate]:
        facts, arrays = self._load("cameras") or ({}, {"means": []})
        return {
            name: Estimate(count, CameraMean(mean, *rest))
            for (name, (count, *rest)), mean in zip(facts.items(), arrays["means"], strict=True)
        }

    def save_cameras(self, cameras: dict[str, Estimate]) -> None:
        facts = {name: (count, *mean[1:]) for name, (count, mean) in cameras.items()}
        means = np.array([each.mean.mean for each in cameras.values()])
        with self._database.transaction() as connection:
            self._save(connection, "cameras", facts, {"means": means})

    def sample(self, camera: str | None, count: int) -> Keys:
        """Keys from all over one camera's crops, or the gallery's; the same ones each time."""
        scattered = crops.c.key % 2**31 * 2654435761 % 2**32
        statement = sa.select(crops.c.key).order_by(scattered).limit(count)
        rows = self._database.rows(statement.filter_by(camera_id=camera) if camera else statement)
        return np.array([key for (key,) in rows], np.int64)

    def labelled(self) -> Sequence[sa.Row[Any]]:
        columns = crops.c["key", "label", "camera_id", "track_id"]
        return self._database.rows(sa.select(*columns).where(crops.c.label.is_not(None)))

    def _load(self, name: str) -> tuple[dict[str, Any], dict[str, Any]] | None:
        rows = self._database.rows(site.select().filter_by(name=name, model=self._model))
        return (rows[0].facts, dict(np.load(io.BytesIO(rows[0].arrays)))) if rows else None

    def _save(
        self, connection: sa.Connection, name: str, facts: dict[str, Any], arrays: dict[str, Any]
    ) -> None:
        facts = facts if name == "cameras" else facts | {"stamp": secrets.token_hex(8)}
        np.savez(file := io.BytesIO(), **arrays)
        connection.execute(site.delete().filter_by(name=name))
        row = {"name": name, "model": self._model, "facts": facts, "arrays": file.getvalue()}
        connection.execute(site.insert(), row)
