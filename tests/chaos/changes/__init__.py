"""Upgrades, roll-backs and rotations of the key, with faults that are aimed at each of their phases."""
