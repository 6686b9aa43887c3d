"""Recordings to model-labelled training data."""
