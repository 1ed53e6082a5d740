"""The exception for a problem with what the user passed."""


class InputError(ValueError):
    """A problem with the data or the options. The message names the cause and the remedy."""
