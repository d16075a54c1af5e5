"""The diagnostics of `reviewpulse doctor`."""
