"""Selection: operators that decide who survives."""
