"""From the stored runs to tables, tests and a verdict."""
