import pytest

from tests.docs.reference import COMMANDS, PAGE, reference
from tests.support.cli import run


def test_the_command_reference_is_current():
    assert PAGE.read_text() == reference(), "Run `make docs`"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_commands_help_has_an_example(name):
    assert f"Example: impact-review {name}" in run(name, "--help").words
