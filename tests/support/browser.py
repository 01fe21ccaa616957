import shutil

import pytest

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def chromium():
    """The options with which Playwright launches it."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs a browser: install chromium")
    return {"executable_path": program, "args": _QUIET}
