"""Measure `cmrel serve` on loopback, and the startup time of `cmrel --help`.

python benchmarks/server.py speed training/model-fast
python benchmarks/server.py memory training/model-fast
python benchmarks/server.py startup
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import typer

import spacy_cmrel

SAMPLE_PATH = Path(__file__).parent.parent / "assets/sample/train.jsonl"
CLIENT_COUNT = 16
app = typer.Typer(add_completion=False)


def read_texts(path: Path, count: int) -> list[str]:
    """Return count texts from a JSON lines file, repeating the file if it is too short."""
    with path.open(encoding="utf-8-sig") as file:
        return [json.loads(line)["text"] for line in islice(cycle(file), count)]


@contextmanager
def start_server(model: str) -> Iterator[tuple[psutil.Process, int]]:
    """Yield a server's process and its port."""
    command = [sys.executable, "-m", "spacy_cmrel", "serve", model, "--port", "0", "--gpu-id", "-1"]
    environment = {**os.environ, "CMREL_API_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as process:
        try:
            assert process.stderr
            for line in process.stderr:
                if match := re.search(rb"http://127\.0\.0\.1:(\d+)", line):
                    break
                sys.stderr.buffer.write(line)
            else:
                sys.exit("The server did not start.")
            yield psutil.Process(process.pid), int(match[1])
        finally:
            process.terminate()


def send_requests(port: int, texts: list[str], client_count: int) -> list[tuple[bytes, float]]:
    """Send one request a text, and return each response's body and latency in seconds.

    The clients write HTTP directly, as a client library would compete with the server for CPU.
    """
    responses: dict[int, tuple[bytes, float]] = {}
    remaining_texts = enumerate(texts)

    async def run_client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for index, text in remaining_texts:
            start = time.perf_counter()
            body = json.dumps({"texts": [text]}).encode()
            writer.write(
                b"POST /v1/extract HTTP/1.1\r\nHost: localhost\r\n"
                b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
                % (len(body), body)
            )
            head = await reader.readuntil(b"\r\n\r\n")
            match = re.search(rb"^HTTP/1.1 200.*content-length: (\d+)", head, re.DOTALL)
            assert match, head
            responses[index] = await reader.readexactly(int(match[1])), time.perf_counter() - start
        writer.close()

    async def run_clients() -> None:
        async with asyncio.timeout(600):
            await asyncio.gather(*(run_client() for _ in range(client_count)))

    asyncio.run(run_clients())
    return [responses[index] for index in range(len(texts))]


def get_triplet_keys(documents: list[dict[str, Any]]) -> set[str]:
    """Return a key for each triplet: its document's index and all its fields but the score."""
    return {
        json.dumps([index, {**triplet, "score": None}])
        for index, document in enumerate(documents)
        for triplet in document["triplets"]
    }


@app.command("speed")
def measure_speed(model: str, texts: Path = SAMPLE_PATH, count: int = 500, rounds: int = 3) -> None:
    """Compare throughput with nlp.pipe's, and one client's latency with nlp(text)'s."""
    from spacy_cmrel.inference.loading import load_pipeline

    sentences = read_texts(texts, count)
    with start_server(model) as (server, port):
        nlp = load_pipeline(model, gpu_id=-1)
        list(nlp.pipe(sentences[:100]))
        send_requests(port, sentences[:100], CLIENT_COUNT)
        for _ in range(rounds):
            start, cpu_start = time.perf_counter(), time.process_time()
            docs = list(nlp.pipe(sentences))
            pipe_time, pipe_cpu_time = time.perf_counter() - start, time.process_time() - cpu_start
            start, cpu_start = time.perf_counter(), sum(server.cpu_times()[:2])
            responses = send_requests(port, sentences, CLIENT_COUNT)
            server_time = time.perf_counter() - start
            server_cpu_time = sum(server.cpu_times()[:2]) - cpu_start
            print(
                f"Texts a second: nlp.pipe {count / pipe_time:.0f}, {CLIENT_COUNT} clients "
                f"{count / server_time:.0f}; ratio {pipe_time / server_time:.2f} "
                f"({pipe_cpu_time / server_cpu_time:.2f} by CPU time)"
            )
        expected = get_triplet_keys(list(map(spacy_cmrel.to_dict, docs)))
        actual = get_triplet_keys([json.loads(body)["documents"][0] for body, _ in responses])
        print(
            f"Triplets: nlp.pipe {len(expected)}; differing in the server {len(expected ^ actual)}"
        )
        direct_latencies = []
        for text in sentences[:100]:
            start = time.perf_counter()
            nlp(text)
            direct_latencies.append(time.perf_counter() - start)
        direct = 1000 * median(direct_latencies)
        served = 1000 * median(latency for _, latency in send_requests(port, sentences[:100], 1))
        print(
            f"Median latency: nlp(text) {direct:.1f} ms, one client {served:.1f} ms; "
            f"difference {served - direct:.1f} ms"
        )


@app.command("memory")
def measure_memory(model: str, texts: Path = SAMPLE_PATH, count: int = 20_000) -> None:
    """Print the server's resident memory after each tenth of count requests with distinct texts."""
    sentences = [f"{text}{index}" for index, text in enumerate(read_texts(texts, count))]
    step, sizes = max(count // 10, 1), []
    with start_server(model) as (server, port):
        for start in range(0, count, step):
            send_requests(port, sentences[start : start + step], CLIENT_COUNT)
            sizes.append(server.memory_info().rss / 2**20)
            print(f"{min(start + step, count):>7} requests: {sizes[-1]:.1f} MiB")
    print(f"Last / first: {sizes[-1] / sizes[0]:.3f}")


@app.command("startup")
def measure_startup(rounds: int = 3) -> None:
    """Compare `cmrel --help` with a tenth of `import spacy` plus Python's own startup."""

    def time_python(*args: str) -> float:
        durations = []
        for _ in range(rounds):
            start = time.perf_counter()
            subprocess.run([sys.executable, *args], check=True, stdout=subprocess.DEVNULL)
            durations.append(time.perf_counter() - start)
        return min(durations)

    python_time, spacy_time = time_python("-c", "pass"), time_python("-c", "import spacy")
    help_time = time_python("-m", "spacy_cmrel", "--help")
    print(
        f"Python {python_time:.3f} s, import spacy {spacy_time:.3f} s, help {help_time:.3f} s; "
        f"(help - Python) / import spacy = {(help_time - python_time) / spacy_time:.3f}"
    )


if __name__ == "__main__":
    app()
