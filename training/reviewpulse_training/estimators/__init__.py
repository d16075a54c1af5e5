"""Fitting of the model components other than the network."""
