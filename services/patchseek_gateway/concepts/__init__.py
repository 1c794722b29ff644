"""Concepts: what a session learned, kept for other collections."""
