import pytest

from covertrace.models.payer.read.reader import read_payer_document


@pytest.fixture
def read(tmp_path):
    """Reads a document from its text, or from a function that writes its file."""

    def read(name, content, role):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_payer_document(path, role)

    return read
