"""Reading a run's results, and scoring against them. Nothing here needs a cluster."""
