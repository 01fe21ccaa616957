"""Each command's arguments and help. What a command does is imported only when it runs."""

from impact_review.cli.commands import admin, history, init, planning, update, view

# In the order that `--help` lists them.
GROUPS = [module.commands for module in (init, planning, view, update, history, admin)]
