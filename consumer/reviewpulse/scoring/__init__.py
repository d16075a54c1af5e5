"""Conversion of reviews to sentiment records: inference, postprocessing and error isolation."""
