"""Locks on output paths."""

import subprocess
import sys

import pytest

from spacy_cmrel.errors import InputError
from spacy_cmrel.storage.locks import lock_output

HOLD_LOCK = """
import pathlib, sys
from spacy_cmrel.storage.locks import lock_output
with lock_output(pathlib.Path(sys.argv[1])):
    print("locked", flush=True)
    sys.stdin.read()
"""


def test_second_lock_fails_through_any_spelling_of_the_path(tmp_path):
    output, link = tmp_path / "new" / "out", tmp_path / "link"
    link.symlink_to(output)
    with lock_output(output), lock_output(tmp_path / "other"):
        for path in (output, link, tmp_path / "new" / ".." / "new" / "out"):
            with pytest.raises(InputError, match="is locked"), lock_output(path):
                pass


def test_lock_is_released_after_an_error_and_leaves_no_file(tmp_path):
    for _ in range(2):
        with pytest.raises(KeyError), lock_output(tmp_path / "out"):
            raise KeyError
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_lock_of_another_process_holds_until_it_is_killed(tmp_path):
    output = tmp_path / "out"
    command = [sys.executable, "-c", HOLD_LOCK, output]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"locked"
        with pytest.raises(InputError, match="is locked"), lock_output(output):
            pass
        process.kill()
    with lock_output(output):
        pass
    assert list(tmp_path.iterdir()) == []
