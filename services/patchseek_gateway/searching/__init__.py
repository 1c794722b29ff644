"""Sessions, marks and rankings."""
