"""Scores against labels and simulated truth."""
