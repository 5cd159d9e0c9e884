# Targets need the labels job="covertrace" and agent. docs/sre.md says what to do about each alert.
groups:
  - name: covertrace
    rules:
      - alert: CovertraceAgentDown
        expr: >
          max by (agent) (covertrace_ready{agent!="builder"}) == 0
          or absent(covertrace_ready{agent="scorer"})
          or absent(covertrace_ready{agent="inference"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.agent }} is ready.

      - alert: CovertraceBuilderDown
        expr: absent(covertrace_ready{agent="builder"} == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No builder is ready, so new plans and corrections wait.

      - alert: CovertraceWorkerDown
        expr: up{job="covertrace"} == 0 and on (agent) covertrace_ready == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.agent }} at {{ $labels.instance }} does not answer. Others have its work.

      - alert: CovertraceWorkerRestarting
        expr: changes(process_start_time_seconds{job="covertrace"}[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.agent }} at {{ $labels.instance }} keeps restarting.

      - alert: CovertraceBrokerUnreachable
        expr: count(covertrace_broker_up == 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Workers that cannot reach Kafka: {{ $value }}."

      - alert: CovertraceRetrying
        expr: sum by (agent) (rate(covertrace_retries_total[2m])) > 0 unless on () covertrace_broker_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.agent }} keeps putting work off, though Kafka answers.

      - alert: CovertraceCommitsFailing
        expr: sum by (agent) (rate(covertrace_commit_failures_total[2m])) > 0 unless on () covertrace_broker_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Kafka keeps refusing the {{ $labels.agent }}'s commits.

      - alert: CovertraceStalled
        expr: >
          max by (topic) (covertrace_consumer_lag_records{agent!="builder"}) > 0
          unless sum by (topic) (rate(covertrace_records_total[5m])) > 0
          unless on () covertrace_broker_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Records wait on {{ $labels.topic }}, and none is being handled.

      - alert: CovertraceFallingBehind
        expr: >
          max by (topic) (covertrace_consumer_lag_records{agent!="builder", topic!="waiting"})
          / (sum by (topic) (rate(covertrace_records_total[10m])) > 0) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topic }} holds {{ $value | humanizeDuration }} of work."

      - alert: CovertraceAnswersSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(covertrace_end_to_end_seconds_bucket[5m]))) > 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than one answer in a hundred takes over 30 s.

      - alert: CovertraceRequestsWaiting
        expr: max(covertrace_oldest_waiting_age_seconds) > 300
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A request has waited {{ $value | humanizeDuration }} for its plan's rules.

      - alert: CovertracePlanMissing
        expr: >
          sum by (reason)
          (increase(covertrace_answers_total{reason=~"unknown_plan|no_plan_version|rules_not_ready"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Requests are escalating as {{ $labels.reason }}.

      # increase() misses what a new worker counted before its first scrape. The second line, here and below, does not.
      - alert: CovertraceBuildFailed
        expr: >
          sum by (cause) (increase(covertrace_builds_total{state="failed"}[30m])) > 0
          or sum by (cause) (covertrace_builds_total{state="failed"} unless covertrace_builds_total offset 30m) > 0
        labels: {severity: warning}
        annotations:
          summary: "A build of rules has failed. Its cause: {{ $labels.cause }}."

      - alert: CovertraceBuildsWaiting
        expr: max(covertrace_plan_versions{status=~"waiting|building"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Plans have been waiting for the builder for half an hour.

      - alert: CovertraceDeadLetters
        expr: >
          sum by (fault) (increase(covertrace_dead_letters_total[15m])) > 0
          or sum by (fault) (covertrace_dead_letters_total unless covertrace_dead_letters_total offset 15m) > 0
        labels: {severity: warning}
        annotations:
          summary: Records are going to the dead-letter topic as {{ $labels.fault }}.

      - alert: CovertraceMostlyEscalating
        expr: >
          sum(increase(covertrace_answers_total{indication="escalated"}[30m]))
          / (sum(increase(covertrace_answers_total[30m])) >= 100) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of answers are escalations."

      - alert: CovertraceLlmSpending
        expr: sum(increase(covertrace_llm_cost_dollars_total[1h])) > 20
        labels: {severity: warning}
        annotations:
          summary: The LLM has cost over $20 in an hour.
