"""Gets every image through the workers and into an index."""
