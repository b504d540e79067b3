"""Normalization, sentences, windows, headings and model inputs."""
