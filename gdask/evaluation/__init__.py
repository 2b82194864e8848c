"""How well a run finds known joins, and the benchmark of Wolf et al."""
