"""Reads back the tables that the commands print."""

import re


def rows_of(text):
    """Returns each line under the first as a dictionary, by the headings that it has cells for."""
    header, *lines = text.splitlines()
    headings = list(re.finditer(r"\S+( \S+)*", header))
    ends = [heading.start() for heading in headings[1:]] + [None]
    return [
        {
            heading[0]: cell
            for heading, end in zip(headings, ends, strict=True)
            if (cell := line[heading.start() : end].strip())
        }
        for line in lines
    ]
