"""`python -m spacy_cmrel`, which is the `cmrel` command."""

from .cli import main

main()
