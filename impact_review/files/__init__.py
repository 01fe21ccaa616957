"""The one place where users' files are read: review files, SQL files and the settings."""
