"""From pairwise log-odds to beliefs, cliques and partitions. Arrays in, arrays out."""
