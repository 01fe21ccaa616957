semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: ordered_at}
    entities:
      - {name: sale, type: primary, expr: id}
      - {name: store, type: foreign, expr: store_id}
    dimensions:
      - {name: ordered_at, type: time, type_params: {time_granularity: day}}
      - {name: is_cancelled, type: categorical}
      - {name: is_direct, type: categorical}
    measures:
      - {name: amount, agg: sum}
      - {name: order_count, agg: count, expr: id}
      - {name: median_amount, agg: median, expr: amount}
      - {name: store_count, agg: count_distinct, expr: store_id}
  - name: stores
    model: ref('stores')
    entities:
      - {name: store, type: primary, expr: id}
    dimensions:
      - {name: city, type: categorical}

metrics:
  - {name: revenue, label: Revenue, type: simple, type_params: {measure: amount}}
  - {name: orders, label: Orders, type: simple, type_params: {measure: order_count}}
  - {name: median_order, label: Median order, type: simple, type_params: {measure: median_amount}}
  - {name: open_stores, label: Open stores, type: simple, type_params: {measure: store_count}}
  - name: direct_orders
    label: Direct orders
    type: simple
    type_params: {measure: order_count}
    filter: "{{ Dimension('sale__is_direct') }}"
  - name: direct_orders_every_day
    label: Direct orders, on every day of the calendar
    type: simple
    type_params:
      measure: {name: order_count, join_to_timespine: true, filter: "{{ Dimension('sale__is_direct') }}"}
  - name: retired
    label: Retired
    type: simple
    type_params: {measure: amount}
    config: {enabled: false}
  - name: median_per_store
    label: Median order per store
    type: ratio
    type_params: {numerator: median_order, denominator: open_stores}
  - name: order_value
    label: Order value
    type: ratio
    type_params: {numerator: revenue, denominator: orders}
  - name: direct_share
    label: Direct share of paid orders
    type: ratio
    type_params:
      numerator: {name: orders, alias: direct, filter: "{{ Dimension('sale__is_direct') }}"}
      denominator: orders
    filter: "NOT {{ Dimension('sale__is_cancelled') }}"
  - name: revenue_over_yesterdays
    label: Revenue over that of the day before
    type: ratio
    type_params:
      numerator: revenue
      denominator: {name: revenue, alias: earlier, offset_window: 1 day}
  - name: revenue_growth
    label: Revenue less that of the day before
    type: derived
    type_params:
      expr: revenue - earlier
      metrics: [revenue, {name: revenue, alias: earlier, offset_window: 1 day}]
  - name: running_revenue
    label: Revenue to date
    type: cumulative
    type_params: {measure: amount}
