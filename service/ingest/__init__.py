"""Adding crops to the gallery, and correcting their records."""
