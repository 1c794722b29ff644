"""Marks, rankings and bags as files for other programs, and marks from them."""
