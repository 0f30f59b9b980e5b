"""The one rule for when two names, such as two labels, are the same name."""

import unicodedata


def name_key(name: str) -> str:
    """Letter case, Unicode form, invisible characters and runs of spaces make no difference."""
    visible = "".join(c for c in name if unicodedata.category(c) != "Cf") or name
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return " ".join(folded.split())
