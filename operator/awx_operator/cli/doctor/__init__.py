"""The checks of `doctor`, and its support archive."""
