"""Tea canopies with ground truth."""
