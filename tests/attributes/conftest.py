import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The extension folder of a user who has added nothing yet."""
    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path / "home"))
    folder = tmp_path / "home" / "vocabulary"
    folder.mkdir(parents=True)
    return folder
