"""Many runs: comparisons, their statistics and reports, and the audit, ablation and tuning of recipes.

A study passes through `plan`, `execute`, `analysis` and `report`, and `comparing` leads it. `ablation`, `audit` and
`tune` stand on top, and `presenter` shows what they all return.
Each imports only from those before it.
"""
