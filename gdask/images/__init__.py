"""Image decoding, from a file's bytes to pixels, with a module for each format."""
