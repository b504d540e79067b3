"""Corpus formats, one module each. None of them knows about spaCy."""
