"""Accuracy and calibration metrics."""
