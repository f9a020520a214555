"""Typed models of the four resources: the one home of every field, default and description."""
