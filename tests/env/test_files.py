import sys
import time
from pathlib import Path

import pytest

from durak_env import SettingError
from durak_env.files import creating, write_atomically


@pytest.fixture
def held_open(tmp_path, monkeypatch):
    """Windows, where a program has `file` open for so many tries to replace it."""
    replace, file = Path.replace, tmp_path / "file"
    file.write_text("old")

    def hold(tries):
        refusals = iter(range(tries))

        def refusing(source, target):
            if next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied")
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", refusing)
        monkeypatch.setattr(sys, "platform", "win32")
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        return file

    return hold


def test_on_windows_a_file_that_is_open_for_a_moment_is_replaced(held_open):
    write_atomically(file := held_open(3), "new")
    assert file.read_text() == "new"


def test_on_windows_a_file_that_stays_open_is_named_and_kept(held_open):
    with pytest.raises(PermissionError, match=r"open in another program.*file"):
        write_atomically(file := held_open(100), "new")
    assert [path.read_text() for path in file.parent.iterdir()] == ["old"]


def test_an_output_replaces_only_an_empty_file_or_the_same_content(tmp_path):
    def create(content):
        with creating(path) as file:
            file.write(content)

    (path := tmp_path / "output").touch()
    create(b"first")
    create(b"first")
    with pytest.raises(SettingError, match="output exists already"):
        create(b"other")
    assert [found.read_bytes() for found in tmp_path.iterdir()] == [b"first"]
