"""What a study will run: its config, its entries with their labels and keys, and the checked grid of runs."""
