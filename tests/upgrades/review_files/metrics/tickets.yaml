title: Support tickets
kind: count
sql: SELECT day, value FROM tickets WHERE day >= :start AND day < :end
guardrail: {rises_at_most: 25%}
