"""Descents by finite differences, which `quasi-newton` runs."""
