"""Reading a finished run: its tables, and the answers to queries. Nothing here computes a score."""
