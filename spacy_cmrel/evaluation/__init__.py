"""Pairing predictions with gold, error analysis and the HTML report."""
