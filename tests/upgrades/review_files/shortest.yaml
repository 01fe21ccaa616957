title: Fewer tickets
hypothesis: Fewer people write to support.
owner: product@example.com
source: warehouse
metrics:
  - {name: tickets, kind: count, sql: "SELECT day, value FROM tickets", expect: {fall: 20%}}
