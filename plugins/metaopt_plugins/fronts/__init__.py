"""Operators for several objectives."""
