"""Follows live cameras: receives their streams, finds people, and queues crops for the server."""
