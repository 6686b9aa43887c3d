"""Picks over time to targets that an arm can take."""
