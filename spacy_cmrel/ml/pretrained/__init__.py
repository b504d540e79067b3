"""Downloading, loading and validating pretrained encoders."""
