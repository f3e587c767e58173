"""Other libraries' optimizers, under this engine's budget and seed."""
