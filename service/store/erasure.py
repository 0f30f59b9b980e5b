"""Leaving nothing of deleted rows in the SQLite file.

SQLite's `secure_delete` zeroes a deleted row. But a change also moves neighbouring rows, and leaves
old copies of them in the unused middle of a page: about one row in a thousand outlives its own
deletion that way. SQLite never reads that part of a page, and has no setting that clears it. So we
zero it in each page that a checkpoint has written.
The layout is that of sqlite.org/fileformat.html.
"""

import os
import struct
from collections.abc import Iterable
from pathlib import Path

JOURNAL_HEADER, FRAME_HEADER = 32, 24  # bytes
LOCK_BYTE = 2**30  # The page at this offset is never used.
ROOT, BRANCH_OR_LEAF = 1, 5  # kinds of page in the pointer map
LEAF_FLAG = 8


def journalled_pages(database: Path, page_size: int) -> set[int]:
    """The numbers of the pages that the write-ahead log holds."""
    with open(f"{database}-wal", "rb") as journal:
        descriptor = journal.fileno()
        frames = range(JOURNAL_HEADER, os.fstat(descriptor).st_size, FRAME_HEADER + page_size)
        return {int.from_bytes(os.pread(descriptor, 4, frame)) for frame in frames}


def zero_unused(descriptor: int, page_size: int, pages: Iterable[int] | None = None) -> None:
    """Clear these pages of an open database file, or all. Nothing else may write it meanwhile.

    The file must be in an auto-vacuum mode, as its pointer map says which pages hold rows.
    """
    count = os.fstat(descriptor).st_size // page_size
    for page in range(1, count + 1) if pages is None else sorted(pages):
        if page <= count and _holds_rows(descriptor, page_size, page):
            start = (page - 1) * page_size
            kind, _, cells, content = struct.unpack(">BHHH", os.pread(descriptor, 7, start))
            unused = (8 if kind & LEAF_FLAG else 12) + 2 * cells  # after the cells' addresses
            zeros = bytes((content or 65536) - unused)
            if os.pread(descriptor, len(zeros), start + unused) != zeros:
                os.pwrite(descriptor, zeros, start + unused)
    os.fsync(descriptor)


def _holds_rows(descriptor: int, page_size: int, page: int) -> bool:
    """Page 1 holds only the schema. From page 2 on, a map page comes before the pages it lists."""
    group, lock_page = page_size // 5 + 1, LOCK_BYTE // page_size + 1
    map_page = (page - 2) // group * group + 2
    map_page += map_page == lock_page
    if page == 1 or page <= map_page or page == lock_page:
        return False
    entry = (map_page - 1) * page_size + 5 * (page - map_page - 1)
    return os.pread(descriptor, 1, entry)[0] in (ROOT, BRANCH_OR_LEAF)
