"""What people tell gdask. Known joins and verdicts are both read as relations, from which the rest derives."""
