"""Fitting the search to the site's own cameras."""

from http import HTTPStatus

from fastapi import Request

from service.api.backend import Use, caller, router_for
from service.domain.adaptation import Adaptation, Report

router = router_for("Adapting")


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
