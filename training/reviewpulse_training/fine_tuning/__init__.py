"""Fine-tuning of an existing model on new reviews."""
