import signal


def heed_ctrl_c():
    """A `preexec_fn`. A shell's background job ignores SIGINT, and so would all that it starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
