"""Starts the services as child processes, and keeps them running."""
