"""The `gdask` command line: a file for each command, each a thin layer over the Python interface."""
