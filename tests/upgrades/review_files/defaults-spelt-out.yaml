title: Fewer tickets
hypothesis: Fewer people write to support.
owner: product@example.com
source: warehouse
timezone: UTC
checkpoints: [7, 30]
ramp_days: 0
baseline_days: 28
history_days: 182
metrics:
  - name: tickets
    kind: count
    sql: SELECT day, value FROM tickets
    matures_after: 0
    expect: {fall: 20%}
