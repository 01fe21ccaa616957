title: Teams that invite
description: Of the workspaces made that day.
kind: share
sql: SELECT day, numerator, denominator FROM invites WHERE day >= :start AND day < :end
guardrail: {falls_at_most: 1pp}
