"""Describes and compares handwriting: descriptors, dictionaries, encodings and scores, on arrays alone."""
