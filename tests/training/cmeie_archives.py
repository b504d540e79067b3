"""Stand-ins for the official CMeIE archive."""

import hashlib
import zipfile
from io import BytesIO

from spacy_cmrel.training.workflows import cmeie


def build_zip(files, compression=zipfile.ZIP_DEFLATED):
    """Return the bytes of a zip file, from a dict of member names to contents."""
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def register_official_files(monkeypatch, **splits):
    """Make each split's text pass as the official one, and return the archive's members."""
    for split, text in splits.items():
        monkeypatch.setitem(cmeie.OFFICIAL_MD5S, split, hashlib.md5(text.encode()).hexdigest())
    return {f"CMeIE/CMeIE_{split}.json": text for split, text in splits.items()}
