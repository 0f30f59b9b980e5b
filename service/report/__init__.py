"""The HTML report of `passerby evaluate`."""
