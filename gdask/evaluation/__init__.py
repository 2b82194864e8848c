"""Measures how well a run finds known joins, and runs the benchmark of Wolf et al."""
