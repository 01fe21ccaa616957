id: every-key
title: Café checkout
hypothesis: More guests pay, and pay more.
owner: product@example.com
reviewers: [eng@example.com]
escalate_to: head@example.com
channel: "#growth"
source: warehouse
timezone: Europe/Madrid
launch: 2026-03-05
checkpoints: [14, 45]
read_at: "10:30"
wait_for_data: 6h
pilot: {start: 2026-02-20, end: 2026-02-26}
ramp_days: 2
exclude_days: [2026-03-19]
baseline_days: 14
history_days: 91
params: {plan: team, least: 0.5, seats: 3, live: false}
metrics:
  - name: paid
    title: Paid in first week
    kind: share
    sql: SELECT * FROM paid
    freshness: SELECT max(loaded_at) FROM paid
    matures_after: 6
    control: {variant: holdout, randomized: true, share: 10%}
    expect: {from: 20%, to: 25%}
  - name: basket
    kind: mean
    unit: €
    source: shop
    sql: SELECT * FROM baskets
    control: {variant: portugal}
    expect: {rise: 5%}
  - {name: errors, kind: share, sql: SELECT * FROM errors, guardrail: {rises_at_most: 1pp}}
  - {name: refunds, kind: count, sql: SELECT * FROM refunds, absent_days: zero, guardrail: {at_most: 0}}
  - {name: uptime, kind: share, sql: SELECT * FROM uptime, guardrail: {at_least: 99.9%}}
  - {name: seats, kind: level, sql: SELECT * FROM seats, guardrail: {falls_at_most: 10}}
  - {name: latency, kind: level, unit: ms, sql: SELECT * FROM latency}
questions:
  - Do people understand the price?
  - {text: Did it get slower, metric: latency}
tags: [checkout]
links: [https://example.com/spec]
follows: checkout
