import os

import pytest

from impact_review.settings import Settings


@pytest.fixture(autouse=True)
def profile_file(monkeypatch, tmp_path):
    """An empty Temporal configuration, so that no test can reach the developer's own server."""
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        monkeypatch.delenv(name)
    path = tmp_path / "temporal.toml"
    path.touch()
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(path))
    return path


@pytest.fixture
def settings(tmp_path, temporal_binary):
    return Settings(home=tmp_path / "home", temporal_binary=temporal_binary)
