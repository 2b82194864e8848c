"""Preparation: turns a photograph into level ink at a standard size. Arrays in, arrays out."""
