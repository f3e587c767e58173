"""Experiments that are run by hand, with a spreadsheet as their only state: the `trials` problem."""
