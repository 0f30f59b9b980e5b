"""The one kind of failure that a user can mend."""


class ModelError(Exception):
    """A picture, data set, recipe, checkpoint or model file can't be used. The text says why."""
