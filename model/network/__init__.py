"""The three-branch network, in torch."""
