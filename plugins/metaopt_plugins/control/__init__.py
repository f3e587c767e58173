"""Control: operators that decide when, and on whom, others run."""
