"""Correlation clustering: from pairwise log-odds to beliefs, cliques and partitions, on arrays alone."""
