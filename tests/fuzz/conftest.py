from tests.formats.conftest import among_samples  # noqa: F401
