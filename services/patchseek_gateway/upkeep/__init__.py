"""Checking, repairing and backing up a data folder."""
