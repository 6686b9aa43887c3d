"""Cameras and recordings, each as a stream of frames."""
