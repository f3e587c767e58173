"""Searches for the shortest round trip, on any problem that offers `distances`."""
