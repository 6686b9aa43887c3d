"""Labelled images, as labelling tools save them."""
