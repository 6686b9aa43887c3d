"""Hand-eye calibration from a ChArUco board."""
