"""Decisions: from a resource and what is observed, the changes to make and the findings to report."""
