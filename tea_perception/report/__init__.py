"""Run folders, overlays and the HTML report."""
