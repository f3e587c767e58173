"""One reader for each format of network, and what the readers share."""
