import catalogues
import pytest

catalogues.compile_catalogue()


@pytest.fixture(autouse=True)
def english_locale(monkeypatch):
    """Tests read the same words whatever the machine's language."""
    monkeypatch.setenv("LANGUAGE", "en")
