"""Model components and their file formats, shared by scoring, training and export."""
