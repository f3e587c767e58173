"""Suites of test problems."""
