"""Downloading, verifying and unpacking the official CMeIE corpus."""

import hashlib
import http.client
import re
import urllib.request
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from ...console.log import logger
from ...console.progress import track_progress
from ...errors import InputError
from ...storage.atomic import atomic_path

HOME_URL = "https://tianchi.aliyun.com/dataset/95414"
TERMS = (
    "CMeIE is by Zhengzhou University and Peking University, for the CBLUE benchmark. It is for "
    f"non-commercial use only: read its terms at {HOME_URL} before you use or share a model "
    "trained on it."
)
MANUAL_DOWNLOAD_HINT = f"Get CMeIE.zip from {HOME_URL}, and set vars.cmeie_zip to its path."
OFFICIAL_MD5S = {
    "train": "d27a7d4f0f5326018db66f64ac63780c",
    "dev": "54203d1e775a2f07aaea30b61b93ca2f",
}
SPLIT_FILENAME = re.compile(r"(?:^|[/\\])CMeIE[^/\\]*_(train|dev)\.jsonl?$", re.IGNORECASE)
MAX_FILE_BYTES = 256 * 2**20  # of a download or a member; the whole corpus takes 15 MiB
TIMEOUT_SECONDS = 60


def fetch_cmeie(archive: Path, output_directory: Path, *, url: str, archive_md5: str = "") -> None:
    """Write CMeIE's train.jsonl and dev.jsonl to `output_directory`.

    archive: A zip file that holds the two files under any names, or holds a zip file that does.
        If it does not exist, `url` is downloaded, verified, and then saved there.
    archive_md5: The MD5 of an archive to accept although its files are not the official ones,
        as for CMeIE-V2.
    """
    logger.info(TERMS)
    if archive.exists():
        splits = _read_splits(archive, str(archive), archive_md5)
    else:
        with atomic_path(archive) as temporary_path:
            logger.info(f"Downloading {url} to {archive}.")
            _download(url, temporary_path)
            splits = _read_splits(temporary_path, url, archive_md5)
    for split, content in splits.items():
        with atomic_path(output_directory / f"{split}.jsonl") as temporary_path:
            temporary_path.write_bytes(content)


def _download(url: str, path: Path) -> None:
    try:
        with (
            urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response,
            path.open("wb") as stream,
            track_progress(
                None, "Downloading", total=response.length, unit="B", unit_scale=True
            ) as progress_bar,
        ):
            while chunk := response.read(2**16):
                progress_bar.update(stream.write(chunk))
                if stream.tell() > MAX_FILE_BYTES:
                    raise ValueError(f"the response is longer than {MAX_FILE_BYTES} bytes")
            if response.length:
                raise ValueError(f"the connection closed {response.length} bytes early")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"Cannot download {url}: {error}\n{MANUAL_DOWNLOAD_HINT}") from error


def _read_splits(archive: Path, source_location: str, archive_md5: str) -> dict[str, bytes]:
    """Return the content of the train and dev files, identified by MD5 or else by name."""
    official: dict[str, bytes] = {}
    named: dict[str, bytes] = {}
    split_by_md5 = {md5: split for split, md5 in OFFICIAL_MD5S.items()}
    try:
        for name, content in _iter_json_members(archive):
            if split := split_by_md5.get(_compute_md5(content)):
                official[split] = content
            if match := SPLIT_FILENAME.search(name):
                named[match[1].lower()] = content
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, IsADirectoryError) as error:
        raise InputError(
            f"{source_location} is not a readable zip file: {error}\n{MANUAL_DOWNLOAD_HINT}"
        ) from error

    actual_md5 = _compute_md5(archive.read_bytes())
    if actual_md5 == archive_md5.lower() and len(named) == len(OFFICIAL_MD5S):
        return named
    for split, expected_md5 in OFFICIAL_MD5S.items():
        if split in official:
            continue
        if split not in named:
            raise InputError(
                f"{source_location} has no CMeIE_{split}.json.\n{MANUAL_DOWNLOAD_HINT}"
            )
        raise InputError(
            f"{source_location}: the {split} file's MD5 checksum must be {expected_md5}; got "
            f"{_compute_md5(named[split])}.\nDownload it again or, for another release such as "
            f"CMeIE-V2, set vars.cmeie_md5 to the archive's MD5, {actual_md5}."
        )
    return official


def _iter_json_members(archive: Path | BytesIO, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each JSON file in `archive`, and in the zip files in it."""
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            name = member.filename
            if member.file_size > MAX_FILE_BYTES or "__MACOSX" in name:
                continue
            if name.lower().endswith((".json", ".jsonl")):
                yield name, members.read(member)
            elif name.lower().endswith(".zip") and depth == 0:
                yield from _iter_json_members(BytesIO(members.read(member)), depth + 1)


def _compute_md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
