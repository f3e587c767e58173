"""One file for each class of problem. Each defines `CLASS`, a `ProblemClass`."""
