"""From labelled crops to a checkpoint."""
