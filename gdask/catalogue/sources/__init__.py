"""A reader for each kind of source: folder, table, IIIF, and a list of these."""
