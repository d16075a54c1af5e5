"""Compilers of the packaged lookup tables, whose sources are public lexicons."""
