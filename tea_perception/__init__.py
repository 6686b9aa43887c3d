"""Tea shoots in an RGB-D frame to 3D picking poses."""

__version__ = "0.2.0"
