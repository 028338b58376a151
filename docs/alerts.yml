# Example Prometheus rules. They take the nodes' scrape job to be named pombo.
# Every node reports the same gauges of the database, hence max.
groups:
  - name: pombo
    rules:
      - alert: PomboNodeDown
        expr: up{job="pombo"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or cannot reach the database to check the scrape's key."

      - alert: PomboStoreDown
        expr: pombo_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database, so it accepts and delivers nothing."

      - alert: PomboQueueDown
        expr: pombo_queue_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis. Events are accepted, and deliveries wait."

      - alert: PomboPartitionsUnowned
        expr: max(pombo_partitions_unowned) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} partitions have no owner, so their deliveries wait. See that a worker runs."

      - alert: PomboRefusingRequests
        expr: sum(rate(pombo_api_errors_total{status=~"5.."}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The API answers 5xx. The answers name the cause, such as a full database.

      - alert: PomboSpaceLow
        expr: max(pombo_database_used_bytes / (pombo_database_limit_bytes > 0)) > 0.7
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The database is {{ $value | humanizePercentage }} full. Events are refused once only a tenth is left, or 1 GiB if that is less."

      - alert: PomboDeliveriesLate
        expr: max(pombo_oldest_due_delivery_age_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A delivery has been due for {{ $value | humanizeDuration }}: no worker runs, or an endpoint or a rate_limit is too slow."

      - alert: PomboOutboxStuck
        expr: max(pombo_outbox_lag_seconds) > 60 or max(pombo_outbox_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Rows wait in the outbox. The log says why, such as a missing right or a tenant at its quota.

      - alert: PomboOutboxRowsParked
        expr: max(pombo_outbox_parked_rows) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} rows in the outbox cannot be published. Their error column says why."

      - alert: PomboAttemptsPostponed
        expr: rate(pombo_attempts_total{outcome="postponed"}[2m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot send. Its log says why: the egress proxy, sockets or an encryption key."

      - alert: PomboManyBreakersOpen
        expr: max(pombo_breakers_open) > 5 and max(pombo_breakers_open) > max(pombo_subscriptions) / 4
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the endpoints are failing, which points to pombo's own network or DNS.
