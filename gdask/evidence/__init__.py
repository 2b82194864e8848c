"""Kinds of evidence for a join, a module for each. A pair's score is the sum of their weights."""
