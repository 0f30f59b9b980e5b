"""The limits that docs/integrator/api.md states. A picture's are in `model.runtime.pictures`."""

from datetime import timedelta

MIB = 2**20

BODY_BYTES = 64 * MIB
IMAGES = 512  # in one request to /gallery or /embed
QUERY_IMAGES = 32
FIELDS = 1000  # form fields that aren't files
TEXT_LENGTH = 256
FIELD_BYTES = 128 * 1024  # of any one field's text, or of one of `items`, before it is parsed
AHEAD = timedelta(days=1)  # of the server's clock, for a crop's time
METADATA_BYTES = 16 * 1024
METADATA_DEPTH = 16
PAGE = 1000
STANDING = 200  # standing queries at once
STANDING_DAYS = 90
MARKS = 2000  # in a case
NOTES_LENGTH = 10_000
HOLD_DAYS = 365  # for which an open case may hold its crops back from retention
HEAD_BYTES = 64 * 1024
SILENCE_SECONDS = 20  # for a request's whole head, and for each piece of its body

# Past these, the reply is 503.
BYTES_IN_FLIGHT = 512 * MIB
RESERVED_BYTES = 64 * MIB  # of those, for small bodies
SMALL_BODY = 2 * MIB
WAITING_CROPS_A_CORE = 512  # a few seconds' work
WAITING_QUERIES = 256
