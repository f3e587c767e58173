"""Pictures of a model's response, for the reports of `trials`, `elm` and `surrogate`."""
