"""The league: `auto` against the best peers, on each class of problem. Run `python -m tests.benchmarks.league`."""
