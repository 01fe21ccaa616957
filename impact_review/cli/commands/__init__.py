"""Each command's arguments and help. What a command does is imported only when it runs."""

from impact_review.cli.commands import (
    acting,
    board,
    demo,
    init,
    looking,
    operating,
    planning,
    remembering,
)

# In the order that `--help` lists them.
GROUPS = [
    module.commands
    for module in (demo, init, planning, looking, acting, remembering, board, operating)
]
