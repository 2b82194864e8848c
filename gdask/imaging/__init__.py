"""From a photograph to level ink at a standard line pitch. Arrays in, arrays out."""
