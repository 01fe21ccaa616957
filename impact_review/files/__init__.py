"""The one place where review files, SQL files and the settings are read."""
