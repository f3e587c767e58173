"""A search over a recipe's parameters, judged on seeds and problems that it has not seen."""
