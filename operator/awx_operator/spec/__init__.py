"""Typed models of the resources: the one home of every field, default and description."""
