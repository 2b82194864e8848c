"""What people tell gdask: known joins and verdicts, both modelled as relations between leaves."""
