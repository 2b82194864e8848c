"""The list of a collection's images, read from folders, tables and IIIF, and their photographs."""
