"""The HTTP client, and how it finds a server on this machine."""
