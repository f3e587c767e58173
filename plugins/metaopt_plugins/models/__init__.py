"""Models of the objective, fitted to evaluated points."""
