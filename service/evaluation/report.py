"""One self-contained page: figures, CMC curves, camera pairs and the worst queries."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from index.metrics.ranking import by_camera_pair, summarize
from model.datasets.samples import Sample
from service.domain.files import for_owner_only
from service.evaluation.curves import draw_cmc
from service.evaluation.ranking import Measurement, TestSet, crop_of, labels_of

STRIPS = 25
MAX_CAMERAS = 24  # past that, a table of pairs can't be read


def write_report(path: Path, title: str, test: TestSet, measured: Sequence[Measurement]) -> None:
    templates = Environment(loader=PackageLoader("service.evaluation", ""), autoescape=True)
    page = templates.get_template("report.html").render(
        title=title,
        test=test,
        curves=_curves(measured),
        sections=[_section(measurement, test) for measurement in measured],
    )
    with open(path, "w", encoding="utf-8", errors="replace", opener=for_owner_only) as file:
        file.write(page)


def _section(measurement: Measurement, test: TestSet) -> dict[str, Any]:
    results = measurement.results
    cameras = {sample.camera for sample in (*test.queries, *test.gallery)}
    paired = None not in cameras and len(cameras) <= MAX_CAMERAS
    labels = labels_of(test.queries), labels_of(test.gallery)
    worst = sorted(results, key=lambda result: result.average_precision)[:STRIPS]
    return {
        "name": measurement.name,
        "figures": summarize(results).summary(),
        "cameras": sorted(map(str, cameras)),
        "pairs": by_camera_pair(results, *labels) if paired else {},
        "strips": [
            {
                "result": result,
                "query": _tile(test.queries[result.query], test),
                "top": [_tile(test.gallery[row], test) for row in result.top.tolist()],
            }
            for result in worst
        ],
    }


def _tile(sample: Sample, test: TestSet) -> dict[str, Any]:
    file = io.BytesIO()
    crop_of(sample, test.change).resize((64, 128)).save(file, "JPEG", quality=85, comment="")
    return {"sample": sample, "source": _data_url("image/jpeg", file)}


def _curves(measured: Sequence[Measurement]) -> str:
    figure = draw_cmc([(m.name, summarize(m.results).cmc) for m in measured])
    file = io.BytesIO()
    figure.savefig(file, format="svg")
    return _data_url("image/svg+xml", file)


def _data_url(media_type: str, file: io.BytesIO) -> str:
    return f"data:{media_type};base64,{base64.b64encode(file.getvalue()).decode()}"
