sources:
  - name: raw
    tables: [{name: orders}, {name: stores}]

models:
  - name: stores
    config: {alias: dim_stores}
  - name: paid_orders
    config: {materialized: ephemeral}
  - name: refunds
    config: {enabled: false}
  - name: prices
    latest_version: 2
    versions: [{v: 1}, {v: 2}, {v: 3}]
  - name: calendar
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]
