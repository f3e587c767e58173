"""Moves: operators that propose new candidates, one family in each file."""
