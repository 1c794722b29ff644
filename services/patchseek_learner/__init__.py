"""The learner worker: it builds indexes, and in processes of their own it ranks."""
