from tests.docs.reference import PAGE, reference


def test_the_command_reference_is_current():
    assert PAGE.read_text() == reference(), "Run `make docs`"
