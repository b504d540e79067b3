"""Training characters a second, from the `training.json` of short runs of `cmrel train`.

python benchmarks/training.py CORPUS --config laptop --released PYTHON [--vars.encoder NAME ...]

Each variant trains one epoch on the first --documents records. The released variant is the
config that --released-config names, run by an interpreter that has another version installed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.inference.output import write_corpus

ABLATIONS = {
    "without FastKernels": "from spacy_cmrel.layers import kernels; kernels.REPLACEMENTS.clear()",
    "without MallocTuner": "import platform; platform.libc_ver = lambda: ('', '')",
}


def measure_seconds(python: str, setup: str, config: str, arguments: list[str]) -> float:
    """Return the seconds that one epoch's steps take, after running the Python code setup."""
    with tempfile.TemporaryDirectory() as output:
        code = f"{setup}\nfrom spacy_cmrel.cli import main; main()"
        command = [python, "-P", "-c", code, "train", config, "--output", output, *arguments]
        subprocess.run(command, check=True, capture_output=True)
        return json.loads(Path(output, "training.json").read_text("utf-8"))["seconds"]


def main() -> None:
    """Print each variant's rate, and its ratio to the first one's."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--config", default="laptop")
    parser.add_argument("--documents", type=int, default=400)
    parser.add_argument("--released", help="another version's Python")
    parser.add_argument("--released-config", default="quick")
    parser.add_argument("--ablations", action="store_true")
    options, overrides = parser.parse_known_args()
    variants = (
        {"released": (options.released, "", options.released_config)} if options.released else {}
    )
    variants["current"] = (sys.executable, "", options.config)
    for name, setup in ABLATIONS.items() if options.ablations else ():
        variants[name] = (sys.executable, setup, options.config)
    records = list(islice(read_corpus(options.corpus), options.documents))
    character_count, rates = sum(len(record.text) for record in records), []
    with tempfile.TemporaryDirectory() as directory:
        arguments = ["--vars.epochs=1", "--vars.no_fact_share=0", "--training.eval_frequency=0"]
        for part, selected in (("train", records), ("dev", records[:4])):
            write_corpus(selected, path := Path(directory, f"{part}.jsonl"), "jsonl")
            arguments.append(f"--{part}={path}")
        for name, variant in variants.items():
            rates.append(character_count / measure_seconds(*variant, arguments + overrides))
            print(
                f"{name}: {rates[-1]:.0f} characters a second, {rates[-1] / rates[0]:.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
