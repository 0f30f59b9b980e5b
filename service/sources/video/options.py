"""What a user may set about finding people in video."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    rate: float = 6.0  # frames that are looked at in each second
    per_track: int = 4  # the most crops of one passage
    min_height: int = 60  # pixels; a smaller crop shows too little to be matched
