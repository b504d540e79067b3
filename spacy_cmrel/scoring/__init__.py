"""Metrics and score calibration."""
