"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

# Placeholders in help texts. The format table imports NumPy, so it is read only to print them.
READABLE_FORMATS = "{readable_formats}"
WRITABLE_FORMATS = "{writable_formats}"


def expand_format_names(help_text: str) -> str:
    """Return help_text with each placeholder replaced by its list of format names."""
    if READABLE_FORMATS not in help_text and WRITABLE_FORMATS not in help_text:
        return help_text
    from ..formats.registry import get_readers
    from ..inference.output import get_destinations

    help_text = help_text.replace(READABLE_FORMATS, ", ".join(get_readers()))
    return help_text.replace(WRITABLE_FORMATS, ", ".join(get_destinations()))


Model = Annotated[str, Argument(help="A pipeline's directory or package name.")]
Corpus = Annotated[Path, Argument(help="A file or directory in any corpus format.")]
Config = Annotated[
    str,
    Argument(help="A path, or quick, laptop, cascade, clinical, paper, casrel, tplinker or svm."),
]
Format = Annotated[
    str | None, Option(help=f"The corpus format: {READABLE_FORMATS}. Default: detected.")
]
GpuId = Annotated[
    int | None, Option(help="A GPU's index, or -1 for the CPU. Default: the first GPU, if any.")
]
Threshold = Annotated[
    float | None,
    Option(min=0, max=1, help="The minimum score of a triplet. Default: tuned on dev."),
]
Terms = Annotated[
    Path | None, Option(help="For svm: a directory of term lists, LABEL.txt, to match entities.")
]
Metrics = Annotated[Path | None, Option(help="A JSON file to write the scores to.")]
To = Annotated[
    str | None, Option(help=f"The output format: {WRITABLE_FORMATS}. Default: by the suffix.")
]
Aliases = Annotated[
    Path | None, Option(help="For a graph: a table of alias and name, to merge synonyms.")
]
Evidence = Annotated[
    bool, Option("--evidence", help="For neo4j: store each edge's highest-scoring sentence.")
]
TextField = Annotated[str | None, Option(help="The field or column with the text.")]
Train = Annotated[
    list[Path],
    Option(help="A corpus to train on. If repeated, each supervises only its own labels."),
]
Dev = Annotated[
    list[str] | None,
    Option(help="A corpus to tune on. May be repeated. Default: a tenth of each --train."),
]
RunDirectory = Annotated[Path, Option(help="The output directory, which will contain model-best.")]
Resume = Annotated[bool, Option("--resume", help="Continue an interrupted run.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an existing model.")]
SetAside = Annotated[
    bool, Option("--set-aside", help="Move an existing model to OUTPUT/earlier-N.")
]
