"""Atomic writes, permissions and output path validation."""

import io
import os
import stat
import sys

import pytest

from spacy_cmrel.errors import InputError
from spacy_cmrel.storage.atomic import (
    atomic_path,
    open_atomic,
    recover_interrupted_replace,
    validate_output_path,
)
from spacy_cmrel.storage.paths import STANDARD_STREAM

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")


@pytest.fixture(autouse=True)
def default_umask():
    previous = os.umask(0o022)
    yield
    os.umask(previous)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def write_tree(path, *names, **options):
    with atomic_path(path, **options) as temporary_path:
        temporary_path.mkdir()
        for name in names:
            (temporary_path / name).write_text(name)


def test_failed_write_keeps_the_previous_file_and_no_temporary_file(tmp_path):
    output = tmp_path / "out"
    output.write_text("previous")
    with pytest.raises(KeyboardInterrupt), open_atomic(output) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert (output.read_text(), list(tmp_path.iterdir())) == ("previous", [output])


def test_directory_is_restored_after_a_kill_between_renames(tmp_path):
    write_tree(tmp_path / "model", "weights")
    (tmp_path / "model").rename(tmp_path / ".model.old")
    recover_interrupted_replace(tmp_path / "model")
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "weights"]


def test_concurrent_writer_fails_and_does_not_affect_the_first(tmp_path):
    output = tmp_path / "out"
    with open_atomic(output) as stream:
        stream.write("first")
        with pytest.raises(InputError, match="out is locked"), open_atomic(output):
            pass
    assert output.read_text() == "first"


@posix_only
def test_text_is_private_during_and_after_the_write(tmp_path):
    with open_atomic(tmp_path / "out") as stream:
        stream.write("text")
        assert get_mode(tmp_path / ".out.partial") == 0o700
        assert stream.name.startswith(str(tmp_path / ".out.partial") + os.sep)
    assert get_mode(tmp_path / "out") == 0o600


@posix_only
@pytest.mark.parametrize(
    ("options", "expected"), [({}, (0o755, 0o644)), ({"private": True}, (0o700, 0o600))]
)
def test_new_directory_follows_the_umask_unless_private(tmp_path, options, expected):
    write_tree(tmp_path / "out", "a", **options)
    assert (get_mode(tmp_path / "out"), get_mode(tmp_path / "out/a")) == expected


@posix_only
@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_replaced_file_keeps_its_mode(tmp_path, mode, private):
    output = tmp_path / "out"
    output.touch()
    output.chmod(mode)
    with open_atomic(output, private=private) as stream:
        stream.write("new")
    assert (output.read_text(), get_mode(output)) == ("new", mode)


@posix_only
def test_replaced_directory_keeps_the_modes_of_its_entries(tmp_path):
    write_tree(tmp_path / "out", "a")
    write_tree(tmp_path / "out", "a", "b", private=True)
    modes = [get_mode(tmp_path / name) for name in ("out", "out/a", "out/b")]
    assert modes == [0o755, 0o644, 0o600]


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="needs to assign any group")
def test_replaced_file_keeps_its_group(tmp_path):
    output = tmp_path / "out"
    output.touch()
    os.chown(output, -1, 4321)
    with open_atomic(output):
        pass
    assert output.stat().st_gid == 4321


def test_standard_output_does_not_translate_newlines(monkeypatch):
    windows_stdout = io.TextIOWrapper(io.BytesIO(), newline="\r\n", write_through=True)
    monkeypatch.setattr(sys, "stdout", windows_stdout)
    with open_atomic(STANDARD_STREAM) as stream:
        stream.write('"a\nb"\r\n')
    assert windows_stdout.buffer.getvalue() == b'"a\nb"\r\n'


def test_output_must_not_be_an_input_under_any_name(tmp_path):
    source = tmp_path / "data" / "in"
    write_tree(source.parent, "in")
    (tmp_path / "link").symlink_to(source)
    for output, input_path in [
        (source, source),
        (source, source.parent),
        (tmp_path / "link", source.parent),
        (source, tmp_path / "link"),
    ]:
        with pytest.raises(InputError, match="among the inputs"):
            validate_output_path(output, [None, tmp_path / "missing", input_path])
    validate_output_path(source.parent, [tmp_path / "missing", source])


def test_output_must_not_be_the_file_on_standard_input(tmp_path):
    source, other, standard_input = tmp_path / "in", tmp_path / "other", os.dup(0)
    other.touch()
    try:
        with source.open("w+") as file:
            os.dup2(file.fileno(), 0)
        validate_output_path(other, [STANDARD_STREAM])
        with pytest.raises(InputError, match="among the inputs"):
            validate_output_path(source, [STANDARD_STREAM])
    finally:
        os.dup2(standard_input, 0)
        os.close(standard_input)
