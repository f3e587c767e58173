"""What users call: `run`, `minimize`, ask and tell, and the runner behind them."""
