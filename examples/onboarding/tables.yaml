workspaces:
  unit: id
  time: created_at
  where: NOT is_internal  # staff invite each other to test the product
  describes_units: true

events:
  unit: workspace_id
  time: occurred_at
  event: name

support_tickets:
  unit: workspace_id
  time: opened_at
  event: topic
  where: status <> 'merged'  # a merged ticket is a duplicate
