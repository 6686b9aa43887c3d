"""Detections and depth to 3D picks."""
