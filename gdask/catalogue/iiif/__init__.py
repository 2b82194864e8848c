"""Parsers of the IIIF Presentation and Image APIs."""
