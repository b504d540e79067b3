"""Logging and progress bars, on standard error."""
