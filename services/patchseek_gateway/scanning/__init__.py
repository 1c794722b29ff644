"""Keeps the catalogue in step with the folders."""
