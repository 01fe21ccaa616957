title: One-page checkout
hypothesis: More guests book direct.
owner: product@example.com
notify: [slack, email]
source: warehouse
launch_when: SELECT min(at) FROM exposures
holidays: [DE, US-CA]
watch: false
default_guardrails: false
metrics:
  - {name: direct, kind: share, sql: SELECT * FROM direct, launched_in: [DE, AT], expect: {rise: 2pp}}
  - name: paid
    kind: share
    sql: SELECT * FROM paid
    control: {variant: control, randomized: true, share: varies, treated: [short, long]}
    expect: {rise: 1pp}
  - name: errors
    kind: count
    sql: SELECT * FROM errors
    total_segment: all
    guardrail: {at_most: 100, any_day: true}
  - {name: nps, kind: level, manual: true, expect: {from: 31, to: 40}}
