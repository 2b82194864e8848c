"""Trains the writing detector that gdask/imaging/detector ships. See train.py."""
