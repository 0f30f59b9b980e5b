"""Features of a track that need no network."""
