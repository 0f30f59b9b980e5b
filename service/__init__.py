"""The product: the only package that imports both `model` and `index`."""
