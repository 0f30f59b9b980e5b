"""The SQL store, which is the only truth about the gallery."""
