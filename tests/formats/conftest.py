import pytest

from tests.formats.contents import SAMPLES


@pytest.fixture
def among_samples(monkeypatch):
    """Runs find the files that they name. They write no ONNX file, which takes seconds."""
    monkeypatch.chdir(SAMPLES)
    monkeypatch.setattr("durak_experiments.training.run.Run._attempt", lambda *_: False)
