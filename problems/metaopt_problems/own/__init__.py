"""The user's own objective, as a config declares it: a Python function or an external program."""
