"""What people tell gdask: known joins and verdicts."""
