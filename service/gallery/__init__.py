"""The use cases: add crops, search them, delete them."""
