# Every API process reports the same figures for the whole store, so `max by (job)` makes one alert of them.
# Only the spool, and whether the store can be reached, belong to an instance.
groups:
  - name: memdesk
    rules:
      - alert: MemdeskStoreDown
        expr: memdesk_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The store does not answer. Writes are spooled and other calls fail. Run `memdesk doctor`.

      # A token other than the owner's is looked up in the store, so with one an outage fails the scrape
      # itself.
      - alert: MemdeskScrapeFailing
        expr: up{job="memdesk"} == 0 or absent(up{job="memdesk"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The API or the store is down, or the token is refused. Run `memdesk doctor`.

      - alert: MemdeskSpoolGrowing
        expr: delta(memdesk_spool_depth[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Writes are piling up on local disk. The store is away, full or slow. Run `memdesk doctor`.

      - alert: MemdeskSpoolStuck
        expr: memdesk_spool_depth > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Spooled writes are not being replayed. `memdesk drain` says why.

      - alert: MemdeskNoWorker
        expr: max by (job) (memdesk_worker_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No worker is running. Writes are stored, but not reviewed or tidied.

      - alert: MemdeskReviewOverdue
        expr: max by (job) (memdesk_review_oldest_pending_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A row has waited over ten minutes for review. Run more review workers.

      - alert: MemdeskGateFailingOpen
        expr: >
          max by (job) (rate(memdesk_gate_failed_total[10m]))
          / max by (job) (rate(memdesk_gate_checked_total[10m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of writes pass the gate unjudged. Check the store's latency, or raise MEMDESK_GATE_BUDGET_MS.

      # After a failure a scope's extraction waits up to about five minutes, so the window spans several
      # calls.
      - alert: MemdeskExtractorFailing
        expr: >
          max by (job) (rate(memdesk_extractor_failed_total[15m]))
          / max by (job) (rate(memdesk_extractor_calls_total[15m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most calls to the extractor fail. Messages are kept, but give no facts. See the tidy worker's log.

      - alert: MemdeskDeadLetters
        expr: max by (job) (memdesk_review_dead_letters) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Review or extraction gave up on some rows. `memdesk doctor` names their scopes and how to retry them.

      # The time is 0 until a worker has run.
      - alert: MemdeskTidyMissed
        expr: time() - (max by (job) (memdesk_tidy_last_night_timestamp_seconds) > 0) > 26 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The last nightly tidy did not begin. Check beat and the review workers.

      - alert: MemdeskTidyUnfinished
        expr: max by (job) (memdesk_tidy_waiting_scopes) > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: The nightly tidy has not finished in six hours. Start or add tidy workers.
