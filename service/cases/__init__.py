"""Cases, and their reports."""
