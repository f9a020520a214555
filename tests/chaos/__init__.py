"""Seeded faults against a running operator, and the soak. See docs/internals/chaos.md."""
