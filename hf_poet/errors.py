"""The one exception that users are meant to see."""


class PoetError(ValueError):
    """Bad input, told in a sentence that names the cause and the way out."""
