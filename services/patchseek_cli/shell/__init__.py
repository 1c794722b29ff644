"""What `index`, `search`, `status` and `export` share. They are clients of the HTTP API."""
