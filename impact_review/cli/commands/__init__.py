"""Each command's arguments and help. What a command does is imported only when it runs."""
