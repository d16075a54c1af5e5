"""Export of a checkpoint to a model directory."""
