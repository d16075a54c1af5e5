"""The individual checks, one module per subject."""
