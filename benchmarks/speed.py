"""Time extraction, each case in a process of its own, and print ratios from this one run.

python benchmarks/speed.py TEXTS --model OPTIMIZED [--row optimized --row startup ...]
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from typer import Argument, Option

CASE_SCRIPT = Path(__file__).resolve().with_name("speed_case.py")
FIRST_RESULT_CODE = "import spacy, sys; spacy.load(sys.argv[1])('肺炎可见发热。')._.triplets"
STARTUP_ROUNDS = 3
TOPIC_PREFIX = re.compile("[^@，,。]{1,40}@")


class Row(StrEnum):
    """A group of measurements. Each is a `measure_` method of Benchmark."""

    optimized = auto()
    unoptimized = auto()
    paragraph = auto()
    startup = auto()
    workers = auto()
    gpu = auto()
    pipelines = auto()
    interfaces = auto()


class Timing(NamedTuple):
    """The cost of one case."""

    seconds: float
    peak_gigabytes: float  # of its largest process
    output: str = ""


class Result(NamedTuple):
    """One line of the table."""

    name: str
    timing: Timing
    text_count: int
    ratios: dict[str, float]


@dataclass
class Benchmark:
    """The settings of `main`, with a directory for the input files."""

    directory: Path
    texts: list[str]
    size: int
    model: str
    unoptimized_model: str
    pipelines: list[str]
    released: str
    released_model: str
    peer: str
    cpu_time: bool

    def run_command(self, *command: object) -> Timing:
        """Return the timing of a whole process. Exit if it fails."""
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            start, arguments = time.perf_counter(), list(map(str, command))
            # Python must not import the package from the working directory.
            environment = {**os.environ, "PYTHONSAFEPATH": "1"}
            process = subprocess.Popen(arguments, stdout=stdout, stderr=stderr, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            stdout.seek(0), stderr.seek(0)
            if status:
                sys.exit(f"{shlex.join(arguments)} failed:\n{stderr.read()[-2000:]}")
            if self.cpu_time:
                seconds = usage.ru_utime + usage.ru_stime
            return Timing(seconds, usage.ru_maxrss / 2**20, stdout.read())

    def write_texts(self, texts: list[str]) -> Path:
        """Return a JSON lines file of texts, which the next call overwrites."""
        path = self.directory / "texts.jsonl"
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), "utf-8")
        return path

    def get_texts(self, multiple: int = 1) -> list[str]:
        """Return multiple * size texts, repeating them if there are too few."""
        return list(islice(cycle(self.texts), multiple * self.size))

    def time_case(
        self, interface: str, model: str, texts: list[str], python: str = sys.executable
    ) -> Timing:
        """Return the timing of an interface of speed_case.py, without loading."""
        timing = self.run_command(python, CASE_SCRIPT, interface, model, self.write_texts(texts))
        seconds = json.loads(timing.output.splitlines()[-1])
        return timing._replace(seconds=seconds["cpu" if self.cpu_time else "wall"])

    def time_extract(self, model: str, texts: list[str], *options: object) -> Timing:
        """Return the timing of `cmrel extract`, with loading."""
        arguments = [model, self.write_texts(texts), "--output", self.directory / "output.jsonl"]
        return self.run_command(
            sys.executable, "-m", "spacy_cmrel", "extract", *arguments, *options
        )

    @cached_property
    def peer_rates(self) -> dict[str, float]:
        """The peer's texts a second, by the name of its mode."""
        if not self.peer:
            return {}
        path = self.write_texts(self.get_texts())
        timing = self.run_command(*(path if a == "{}" else a for a in shlex.split(self.peer)))
        return json.loads(timing.output.splitlines()[-1])["texts_per_second"]

    def compare_with_peer(self, name: str, timing: Timing) -> Result:
        """Return the result for `size` texts, with its ratio to each of the peer's rates."""
        ratios = {
            f"the rate of the peer's {mode}": self.size / timing.seconds / rate
            for mode, rate in self.peer_rates.items()
        }
        return Result(name, timing, self.size, ratios)

    def measure_optimized(self) -> Iterator[Result]:
        """Yield the rate of `nlp.pipe`, beside the peer's and the released code's."""
        texts = self.get_texts()
        result = self.compare_with_peer("Optimized", self.time_case("pipe", self.model, texts))
        if self.released:
            timing = self.time_case("pipe", self.released_model, texts, self.released)
            yield self.compare_with_peer("Optimized, released code", timing)
            result.ratios["the released rate"] = timing.seconds / result.timing.seconds
        yield result

    def measure_unoptimized(self) -> Iterator[Result]:
        """Yield the rate of the model that training wrote, on the CPU."""
        if self.unoptimized_model:
            timing = self.time_case("pipe", self.unoptimized_model, self.get_texts())
            yield self.compare_with_peer("Not optimized", timing)

    def measure_gpu(self) -> Iterator[Result]:
        """Yield the rate of the model that training wrote, on the first GPU."""
        timing = self.time_case("gpu", self.unoptimized_model, self.get_texts())
        yield self.compare_with_peer("On a GPU", timing)

    def measure_paragraph(self) -> Iterator[Result]:
        """Yield the time for texts without their topic prefixes, apart and as one paragraph."""
        texts = [TOPIC_PREFIX.sub("", text) for text in self.get_texts()]
        versions = [("", self.model, sys.executable)]
        if self.released:
            versions.append((", released code", self.released_model, self.released))
        for suffix, model, python in versions:
            apart = self.time_case("pipe", model, texts, python)
            joined = self.time_case("pipe", model, ["".join(texts)], python)
            ratios = {"the time of the texts apart": joined.seconds / apart.seconds}
            yield Result(f"One paragraph{suffix}", joined, len(texts), ratios)

    def measure_startup(self) -> Iterator[Result]:
        """Yield the shortest time from a process's start to its exit after one result."""
        commands = [(sys.executable, "-c", FIRST_RESULT_CODE, self.model)]
        if self.released:
            commands.append((self.released, "-c", FIRST_RESULT_CODE, self.released_model))
        rounds = [[self.run_command(*c) for c in commands] for _ in range(STARTUP_ROUNDS)]
        timing, *released = map(min, zip(*rounds, strict=True))
        ratios = {"the released time": timing.seconds / released[0].seconds} if released else {}
        yield Result("First result", timing, 1, ratios)

    def measure_workers(self) -> Iterator[Result]:
        """Yield the rate of `cmrel extract` in two processes and in one, at ten times `size`."""
        texts = self.get_texts(10)
        single = self.time_extract(self.model, texts, "--workers", 1)
        yield Result("extract", single, len(texts), {})
        timing = self.time_extract(self.model, texts, "--workers", 2)
        ratios = {"the rate of one process": single.seconds / timing.seconds}
        yield Result("extract --workers 2", timing, len(texts), ratios)

    def measure_pipelines(self) -> Iterator[Result]:
        """Yield the rate of `nlp.pipe` for each of `pipelines`."""
        for model in self.pipelines:
            yield from self._measure_scaling(model, "pipe", model)

    def measure_interfaces(self) -> Iterator[Result]:
        """Yield the rates of `nlp(text)` and of `n_process=2`."""
        yield from self._measure_scaling("nlp(text)", "call", self.model)
        yield from self._measure_scaling("n_process=2", "processes", self.model)

    def _measure_scaling(self, name: str, interface: str, model: str) -> Iterator[Result]:
        usual = self.time_case(interface, model, self.get_texts())
        yield Result(name, usual, self.size, {})
        large = self.time_case(interface, model, self.get_texts(10))
        ratios = {"the rate at the usual size": 10 * usual.seconds / large.seconds}
        yield Result(name, large, 10 * self.size, ratios)


def main(
    texts: Annotated[Path, Argument(help="JSON lines with a text field.")],
    model: Annotated[str, Option(help="An optimized pipeline.")],
    row: Annotated[
        list[Row] | None, Option(help="What to measure. May be repeated. Default: all but gpu.")
    ] = None,
    unoptimized: Annotated[str, Option(help="The pipeline that --model was made from.")] = "",
    pipeline: Annotated[
        list[str] | None, Option(help="Another pipeline to time at both sizes. May be repeated.")
    ] = None,
    released: Annotated[str, Option(help="A Python that has an earlier version installed.")] = "",
    released_model: Annotated[
        str, Option(help="The pipeline as that version optimized it. Default: --model.")
    ] = "",
    peer: Annotated[
        str,
        Option(
            help='A command that prints {"texts_per_second": {MODE: RATE}}. '
            "Its argument {} is replaced by a file of texts."
        ),
    ] = "",
    size: Annotated[int, Option(min=1, help="The usual number of texts.")] = 200,
    cpu_time: Annotated[
        bool, Option("--cpu-time", help="Measure CPU time, on a machine that is not idle.")
    ] = False,
) -> None:
    """Print a Markdown table of timings and ratios."""
    with texts.open(encoding="utf-8") as lines:
        all_texts = [json.loads(line)["text"] for line in lines if line.strip()]
    print("| Case | Texts | Seconds | Texts/s | Peak GB | Ratios |\n|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as directory:
        benchmark = Benchmark(
            directory=Path(directory),
            texts=all_texts,
            size=size,
            model=model,
            unoptimized_model=unoptimized,
            pipelines=pipeline or [],
            released=released,
            released_model=released_model or model,
            peer=peer,
            cpu_time=cpu_time,
        )
        for selected in row or [r for r in Row if r != Row.gpu]:
            for name, timing, text_count, ratios in getattr(benchmark, f"measure_{selected}")():
                comparison = "; ".join(f"{ratio:.2f}× {key}" for key, ratio in ratios.items())
                print(
                    f"| {name} | {text_count} | {timing.seconds:.2f} "
                    f"| {text_count / timing.seconds:.1f} | {timing.peak_gigabytes:.2f} "
                    f"| {comparison} |",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
