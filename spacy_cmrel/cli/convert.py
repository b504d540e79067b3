"""`cmrel convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def convert(
    corpus: options.Corpus,
    out: Annotated[Path, Argument(help="The file or directory to write.")],
    to: options.To = None,
    schema: Annotated[
        Path | None, Option(help="A schema in CMeIE's format, to check and fill in entity types.")
    ] = None,
    format: options.Format = None,
    text_field: options.TextField = None,
    encoding: Annotated[
        str | None, Option(help="The corpus's encoding, such as big5. Default: detected.")
    ] = None,
    aliases: options.Aliases = None,
    evidence: options.Evidence = False,
) -> None:
    """Convert a corpus to a DocBin or another format, and report what it contained."""
    from ..formats.spo import read_schema
    from ..formats.summary import read_corpus_with_summary
    from ..graph.aliases import read_aliases
    from ..inference.output import Output, infer_output_format
    from ..storage.archives import split_archive_path
    from ..storage.atomic import validate_output_path

    validate_output_path(out, [split_archive_path(corpus)[0], schema, aliases])
    synonyms = read_aliases(aliases) if aliases else {}
    signatures = read_schema(schema) if schema else None
    output = Output(out, to or infer_output_format(out, "spacy"), synonyms, evidence, signatures)
    output.write(
        read_corpus_with_summary(
            corpus, format, signatures, encoding=encoding, text_field=text_field
        )
    )
