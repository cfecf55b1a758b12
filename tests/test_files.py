import errno
import os
import signal
import stat
import subprocess
import sys

import pytest
from terminal import output, refusal

import encina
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
    for written, read in attempts:
        with pytest.raises(EncinaError, match="is an input"):
            files.write_text(written, "lost", inputs=["example:bikes", None, read])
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


ROWS = "x,y\n1,a\n2,a\n8,b\n9,b\n"


@posix_only
@pytest.mark.parametrize("source", ["in/**/*.csv", "~/in/a/b/d.csv", "linked", "in/a/b"])
def test_no_way_of_naming_the_table_lets_an_output_replace_it(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (marks := tmp_path / "in/a/b/d.csv").parent.mkdir(parents=True)
    marks.write_text(ROWS)
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/part.csv").symlink_to(marks)
    tree = encina.grow(source, "y")
    tree.save("tree.json")
    assert "is an input" in refusal("grow", source, "-t", "y", "-o", marks)
    assert "is an input" in refusal("predict", "tree.json", source, "-o", marks)
    assert "is an input" in refusal("grow", "example:lesson", source, "-t", "y", "-o", marks)
    monkeypatch.chdir(marks.parent)
    with pytest.raises(EncinaError, match="is an input"):
        tree.save("d.csv")
    assert marks.read_text() == ROWS


@posix_only
def test_a_loop_of_links_is_refused(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    assert "Cannot write" in refusal("grow", "example:lesson", "-o", loop)


def test_an_option_that_takes_one_value_is_not_given_two():
    assert "--target takes one value" in refusal("rank", "example:lesson", "-t", "a", "-t", "b")
    assert output("rank", "example:lesson", "--steps", "--steps")


def run_python(program, *arguments, **settings):
    return subprocess.run([sys.executable, "-c", program, *arguments], timeout=120, **settings)


@posix_only
def test_termination_during_a_write_leaves_nothing(tmp_path):
    program = """
import signal, sys
from encina.runtime import files
with files.atomic(sys.argv[1]):
    signal.raise_signal(signal.SIGTERM)
"""
    assert run_python(program, tmp_path / "out.csv").returncode == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


@posix_only
def test_a_note_that_nobody_hears_does_not_stop_the_work(tmp_path):
    (tmp_path / "t.csv").write_text("A title\n\n" + ROWS)
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ("grow", "t.csv", "-t", "y", "-o", "tree.json")
    program = "from encina.cli import run; run()"
    done = run_python(program, *arguments, cwd=tmp_path, stderr=writer, stdout=subprocess.DEVNULL)
    os.close(writer)
    assert (done.returncode, (tmp_path / "tree.json").exists()) == (0, True)


@posix_only
def test_an_interrupted_import_is_quiet():
    program = """
import signal, sys
class Interrupted:
    def find_spec(self, name, *rest):
        if name == "click":
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError(name)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupted())
from encina.cli import run
run()
"""
    done = run_python(program, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_forked_child_is_told_that_it_cannot_read_files():
    program = """
import os, signal
from encina import EncinaError, table
table.read("example:lesson")
if not os.fork():
    signal.alarm(20)
    try:
        table.read("example:lesson")
    except EncinaError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert b"spawn" in run_python(program, capture_output=True).stdout
