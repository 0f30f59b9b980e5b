"""Where crops come from. Each source is a client of the HTTP API."""
