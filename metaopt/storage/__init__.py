"""What a run keeps on disk, and how a later run knows that it still applies."""
