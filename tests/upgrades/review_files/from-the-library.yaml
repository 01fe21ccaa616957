title: New checklist
hypothesis: More workspaces invite a teammate.
owner: product@example.com
channel: "#growth"
source: warehouse
launch: 2026-03-05
checkpoints: [14]
history_days: 28
metrics:
  - {use: invites, expect: {rise: 3pp}}
