"""One module for each command, with a `run(flags)` that returns its exit code."""
