"""The packaged model-written, model-labelled reviews, and their augmentation."""
