# Example Prometheus rules. They take the nodes' scrape job to be named pombo.
# Every node reports the same gauges of the stores, hence max.
groups:
  - name: pombo
    rules:
      - alert: PomboNodeDown
        expr: up{job="pombo"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or cannot reach Redis to check the scrape's key."

      - alert: PomboStoreDown
        expr: pombo_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis, so it accepts and delivers nothing."

      - alert: PomboRefusingRequests
        expr: sum(rate(pombo_api_errors_total{status=~"5.."}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The API answers 5xx. The answers name the cause, such as a full store or too few replicas.

      - alert: PomboMemoryLow
        expr: max(pombo_redis_memory_used_bytes / (pombo_redis_memory_limit_bytes > 0)) > 0.7
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Redis is {{ $value | humanizePercentage }} full, and events are refused at 80%."

      - alert: PomboDeliveriesLate
        expr: max(pombo_oldest_due_delivery_age_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A delivery has been due for {{ $value | humanizeDuration }}: no worker runs, or an endpoint or a rate_limit is too slow."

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

      - alert: PomboArchiveDown
        expr: pombo_archive_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the archive, so history piles up in Redis."

      # 3600 is --archive-after.
      - alert: PomboArchiveBehind
        expr: max(pombo_redis_oldest_finished_age_seconds and pombo_archive_up) > 3600 + 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Finished events are not moving to the archive. See that its disk has room.
