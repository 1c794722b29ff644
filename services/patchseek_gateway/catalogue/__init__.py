"""The SQLite catalogue, which the gateway alone owns."""
