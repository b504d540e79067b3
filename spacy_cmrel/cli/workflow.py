"""The steps of project.yml that are not `cmrel` commands: `python -m spacy_cmrel.cli.workflow`."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import typer

from ..console.log import logger
from ..errors import InputError
from . import run

CPU_CONFIG = "laptop"
_ACCEPT_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def prepare_corpus(train: Path, output_directory: Path, dev: str = "") -> None:
    """Convert a corpus to train.spacy and dev.spacy."""
    from ..formats.summary import read_labelled
    from ..training.workflows import corpora

    dev_path = Path(dev) if dev else None
    corpora.prepare_corpus(train, dev_path, output_directory, partial(read_labelled, format=None))


@app.command()
def fetch_cmeie(archive: Path, output_directory: Path, url: str, archive_md5: str = "") -> None:
    """Download the CMeIE archive unless it exists, verify it, and unpack it."""
    from ..training.workflows import cmeie

    cmeie.fetch_cmeie(archive, output_directory, url=url, archive_md5=archive_md5)


@app.command(context_settings=_ACCEPT_OVERRIDES)
def estimate_duration(context: typer.Context, config: str, train: Path) -> None:
    """With no GPU, say how long training will take, and how to choose the faster config."""
    from ..inference.loading import choose_device
    from ..training.config import parse_overrides
    from ..training.workflows.duration import DurationEstimator, format_duration

    if choose_device(None).type != "cpu":
        return
    estimator = DurationEstimator.from_corpus(train)
    overrides = parse_overrides(context.args)
    if (seconds := estimator.estimate_seconds(config, overrides)) is None:
        return
    logger.info(
        f"There is no GPU. On this CPU, training {config} will take roughly "
        f"{format_duration(seconds)}."
    )
    if config == CPU_CONFIG:
        return
    description = "is smaller and less accurate"
    with suppress(InputError):  # offline, that config's encoder may not be in the cache
        if seconds := estimator.estimate_seconds(CPU_CONFIG, overrides):
            description += f", and takes roughly {format_duration(seconds)}"
    logger.info(
        f"The {CPU_CONFIG} config {description}. To choose it, press Ctrl-C and add "
        f'--vars.cmeie_config {CPU_CONFIG}:\n  make cmeie VARS="--vars.cmeie_config {CPU_CONFIG}"'
    )


@app.command(context_settings=_ACCEPT_OVERRIDES)
def train_with_sample(
    context: typer.Context, config: str, sample: Path, output: Path, corpora: str = ""
) -> None:
    """Train on the train.jsonl in the directory SAMPLE, and on the comma-separated corpora.

    With corpora, a tenth of each source is held out, so that SAMPLE's dev.jsonl does not decide
    the checkpoint and the thresholds.
    """
    from ..training.train import train_pipeline
    from .train import build_job

    paths = [Path(path.strip()).expanduser() for path in corpora.split(",") if path.strip()]
    train, dev = [sample / "train.jsonl", *paths], None if paths else [str(sample / "dev.jsonl")]
    job = build_job(context, train, dev, output, None, None, resume=True, set_aside=True)
    train_pipeline(config, job)


@app.command()
def show_triplets(model: str, texts: Path) -> None:
    """Print each line of `texts`, with the triplets that the pipeline extracts from it."""
    from ..formats.inputs import Inputs
    from ..inference.loading import load_pipeline
    from ..inference.prediction import needs_entities, predict

    nlp = load_pipeline(model)
    if needs_entities(nlp):
        print("This pipeline relates entities that it is given, so it cannot read raw text.")
        return
    for record in predict(nlp, Inputs([texts], lines=True).read()):
        print(record.text)
        for triplet in record.triplets:
            print(f"    ({', '.join(triplet.text_key)})  {triplet.score:.2f}  {triplet.assertion}")
        if not record.triplets:
            print("    no triplet")


if __name__ == "__main__":
    run(app)
