"""Walks: one point that moves step by step, and learns which steps are worth an evaluation."""
