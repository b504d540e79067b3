"""The spaCy factories, and one package a component."""
