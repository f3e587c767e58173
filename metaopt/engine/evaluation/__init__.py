"""Where the objective is called: in this process, on local workers, or on a cluster."""
