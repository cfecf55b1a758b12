import catalogues
import pytest
from browser import chromium, visit  # noqa: F401

catalogues.compile_catalogue()


@pytest.fixture(autouse=True)
def english_locale(monkeypatch):
    """Tests read the same words whatever the machine's language."""
    monkeypatch.setenv("LANGUAGE", "en")
