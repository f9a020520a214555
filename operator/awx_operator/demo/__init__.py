"""The operator at work in a sandbox cluster. Run from a checkout: `make demo`."""
