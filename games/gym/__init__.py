"""Gymnasium environments as games. Only this package imports the `gym` extra."""
