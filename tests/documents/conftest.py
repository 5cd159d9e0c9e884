import pytest

from tests.documents.samples import draw


@pytest.fixture
def pdf(tmp_path):
    return lambda *pages, **settings: draw(tmp_path / "plan.pdf", *pages, **settings)
