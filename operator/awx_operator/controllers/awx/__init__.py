"""The steps of the installer role."""
