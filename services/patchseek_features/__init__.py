"""The feature worker: a working picture and its regions become a bag."""
