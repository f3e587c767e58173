"""The machinery that runs a recipe and keeps the guarantees."""
