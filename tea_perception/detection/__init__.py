"""Colour image to shoot detections."""
