"""Where people reach in from outside the terminal."""
