"""Distillation: teachers label text clause by clause, and the Bi-LSTM trains on their labels."""
