title: One-page checkout in Germany
hypothesis: More guests book direct.
owner: product@example.com
source: warehouse
timezone: Europe/Berlin
launch: 2026-04-27
holidays: DE

metrics:
  - name: direct_bookings
    kind: share
    sql: |
      SELECT day, country AS segment, direct AS numerator, bookings AS denominator
      FROM daily
      WHERE day >= :start AND day < :end
    launched_in: [DE]
    expect: {rise: 10% relative}

  - name: payment_errors
    kind: share
    sql: |
      SELECT day, payment_errors AS numerator, bookings AS denominator
      FROM daily
      WHERE country = 'DE' AND day >= :start AND day < :end
    guardrail: {at_most: 4%}
