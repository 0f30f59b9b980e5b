"""How a case is shown in a terminal."""

from service.cli.columns import Json, origin, place
from service.cli.terminal import print_table, tell
from service.cli.times import local_time
from service.domain.access import SERVER


def summary(case: Json) -> str:
    state = (
        f"was closed at {local_time(case['closed'])}"
        if case["closed"]
        else f"is open, and holds its confirmed crops until {local_time(case['holds_until'])}"
    )
    marks = f"{case['right']:,} right, {case['wrong']:,} wrong"
    deleted = f", {case['deleted']:,} confirmed and since deleted" if case["deleted"] else ""
    return f"The case {case['name']} ({case['id']}) {state}. Sightings: {marks}{deleted}."


def row(case: Json) -> Json:
    return {
        "Name": case["name"],
        "Opened": local_time(case["created"]),
        "By": case["who"],
        "Closed": local_time(case["closed"]),
        "Right": case["right"],
        "Wrong": case["wrong"],
        "Deleted": case["deleted"] or None,
        "Id": case["id"],
    }


def print_whole(case: Json) -> None:
    tell(summary(case))
    tell(f"It was opened by {case['who']} at {local_time(case['created'])}.")
    for line in (case["notes"] or "").splitlines():
        tell(f"  {line}")
    if rows := [_sighting(each) for each in case["sightings"] if each["record"]]:
        tell("")
        print_table(rows)
    for each in case["sightings"]:
        if not each["record"]:
            by = "retention" if each["deleted_by"] == SERVER else each["deleted_by"]
            tell(
                f"A sighting that {each['who']} marked as {each['mark']} "
                f"was deleted by {by} at {local_time(each['deleted'])}."
            )


def _sighting(marked: Json) -> Json:
    return (
        place(marked["record"], marked["span"])
        | {"Mark": marked["mark"], "By": marked["who"], "Marked": local_time(marked["time"])}
        | origin(marked["record"])
        | {"Playback": marked["playback_url"]}
    )
