import errno
import os
import stat

import pytest

from encina.errors import EncinaError
from encina.runtime import files

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), EncinaError),
    ],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(failure, raised, tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(raised), files.atomic(path) as temporary:
        temporary.write_text("half")
        raise failure
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("out.csv", "old")]


def test_text_is_written_as_utf8(tmp_path):
    files.write_text(tmp_path / "out.txt", "año\n")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ["año\n".encode()]


@posix_only
def test_an_input_is_recognised_under_any_name(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("data")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    attempts = [(tmp_path / name, source) for name in ("in.csv", "soft", "hard")]
    for output, read in [*attempts, (source, tmp_path), (source, tmp_path / "*.csv")]:
        with pytest.raises(EncinaError, match="is an input"):
            files.write_text(output, "lost", inputs=["example:bikes", None, read])
    assert source.read_text() == "data"


def test_a_folder_or_a_missing_one_is_refused(tmp_path):
    with pytest.raises(EncinaError, match="is a folder"):
        files.check_destination(tmp_path)
    with pytest.raises(EncinaError, match="folder does not exist"):
        files.check_destination(tmp_path / "missing" / "out.csv")


@posix_only
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    path, link = tmp_path / "marks.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    files.write_text(link, "new")
    assert (link.is_symlink(), path.read_text()) == (True, "new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    files.write_text(pipe, "through")
    assert (os.read(reader, 99), pipe.is_fifo()) == (b"through", True)
    os.close(reader)
