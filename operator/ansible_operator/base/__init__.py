"""Small things that every layer needs. They do no I/O."""
