"""The error that ends the program with one line and no traceback."""


class FatalError(Exception):
    """Something that only the administrator can mend. The message says what."""
