"""Plain data and the rules of the field, with no HTTP status and no SQL."""
