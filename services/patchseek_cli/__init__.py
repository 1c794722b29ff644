"""The command line, and the supervisor behind `serve`."""
