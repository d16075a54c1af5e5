"""Validated settings. The CLI derives its flags from them, so this package imports no client and no NumPy."""
