"""Starts: operators that make a first population."""
