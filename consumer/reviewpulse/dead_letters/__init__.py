"""The dead-letter format, and the listing and replay of dead letters."""
