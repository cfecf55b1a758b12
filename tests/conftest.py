import catalogues
import pytest
from browser import chromium, visit  # noqa: F401

catalogues.compile_catalogue()


@pytest.fixture(autouse=True)
def english_locale(monkeypatch):
    """Tests read the same words whatever the machine's language."""
    monkeypatch.setenv("LANGUAGE", "en")


@pytest.fixture(autouse=True)
def audible_log(caplog):
    """The cluster that some tests share silences pytest's handler along with Dask's own."""
    caplog.handler.setLevel("NOTSET")


def pytest_addoption(parser):
    parser.addoption("--all-kernels", action="store_true", help="also the rarely used ones")


def pytest_runtest_setup(item):
    if item.get_closest_marker("rare_kernel") and not item.config.getoption("--all-kernels"):
        pytest.skip("Its kernel is slow to compile; --all-kernels runs it, as CI does")
