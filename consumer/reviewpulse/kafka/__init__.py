"""The only package that imports kafka-python. Only `client_patches` accesses its private attributes."""
