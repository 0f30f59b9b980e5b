"""Fitting the search to the site's own cameras."""

from http import HTTPStatus

from fastapi import Request

from service.api.backend import Use, caller, router_for
from service.api.forms import documented_form, documented_url, read_form, read_url
from service.api.replies import Answered, Labelled
from service.api.requests.labelling import AnswerForm, PairListing, TableForm
from service.domain.access import Role
from service.domain.adaptation import Adaptation, Report
from service.domain.audit import extent
from service.ingest.labelling import Pairs

labelling = router_for("Adapting", Role.search)
router = router_for("Adapting")


@labelling.get("/pairs", openapi_extra=documented_url(PairListing))
def list_pairs(request: Request, use: Use) -> Pairs:
    """Pairs of crops from two cameras that may show one person, the most useful first."""
    pairs = use.labelling.pairs(read_url(request, PairListing).limit)
    shown = [record for pair in pairs.items for record in (pair.first, pair.second)]
    use.note(request, "list", part="pairs", **extent((r.camera_id, r.timestamp) for r in shown))
    return pairs


@labelling.post("/pairs", openapi_extra=documented_form(AnswerForm))
async def answer_pair(request: Request, use: Use) -> Answered:
    """Say whether a pair shows one person. If so, both tracks get one label."""
    async with read_form(request, AnswerForm) as form:
        answer = form.gallery_id, form.same, caller(request)
        return Answered(label=await use.queries.run(lambda: use.labelling.answer(*answer)))


@labelling.post("/labels", openapi_extra=documented_form(TableForm))
async def import_labels(request: Request, use: Use) -> Labelled:
    """Label crops from a CSV file: all of its rows, or none if one is at fault."""
    async with read_form(request, TableForm) as form:
        table = form.table, form.whole_tracks, caller(request), form.replace
        return Labelled(labelled=await use.bulk.run(lambda: use.labelling.import_table(*table)))


@router.post("/adapt")
def adapt(request: Request, use: Use) -> Report:
    """Learn a metric from the labelled crops. It goes live only if it is better."""
    model, _ = use.models.searchable()
    return model.adaptation.learn(caller(request))


@router.get("/adapt")
def adaptation(use: Use) -> Adaptation:
    """The learned metric and the corrected cameras, and how far a `POST /adapt` has got."""
    return use.models.current.adaptation.state()


@router.delete("/adapt", status_code=HTTPStatus.NO_CONTENT)
def undo_adaptation(request: Request, use: Use) -> None:
    """Take the learned metric back."""
    use.models.current.adaptation.undo(caller(request))
