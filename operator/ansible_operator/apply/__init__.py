"""The rules for writing an object. They do no I/O, so that a preview follows the same ones."""
