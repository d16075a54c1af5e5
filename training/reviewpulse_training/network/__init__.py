"""The torch network, its loss and its training loop."""
