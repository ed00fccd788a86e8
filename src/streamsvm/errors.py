"""The error that tells a user's mistake from a fault of ours."""


class InputError(ValueError):
    """Bad input or a bad setting. The message names the place and the remedy."""
