# promtool test rules tests/infra/alerts.test.yml. A check with no exp_alerts expects silence.
rule_files: [../../infra/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: an agent vanishes or is never ready, and comes back
    interval: 1m
    input_series:
      - {series: 'covertrace_ready{agent="scorer"}', values: 1x4 stale _x9 1x9}
      - {series: 'covertrace_ready{agent="inference"}', values: 1x4 0x9 1x9}
      - {series: 'covertrace_ready{agent="builder"}', values: 1x4 0x9 1x9}
    alert_rule_test:
      - {alertname: CovertraceAgentDown, eval_time: 6m}
      - alertname: CovertraceAgentDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, agent: scorer}
            exp_annotations: {summary: "No scorer is ready."}
          - exp_labels: {severity: critical, agent: inference}
            exp_annotations: {summary: "No inference is ready."}
      - {alertname: CovertraceAgentDown, eval_time: 16m}
      - {alertname: CovertraceBuilderDown, eval_time: 9m}
      - alertname: CovertraceBuilderDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No builder is ready, so new plans and corrections wait."}
      - {alertname: CovertraceBuilderDown, eval_time: 16m}

  - name: one worker of two is lost
    interval: 1m
    input_series:
      - {series: 'up{job="covertrace", agent="scorer", instance="a"}', values: 1x2 0x9}
      - {series: 'covertrace_ready{agent="scorer", instance="b"}', values: 1x12}
      - {series: 'covertrace_ready{agent="inference"}', values: 1x12}
      - {series: 'up{job="other", agent="scorer"}', values: 0x12}
    alert_rule_test:
      - {alertname: CovertraceWorkerDown, eval_time: 7m}
      - alertname: CovertraceWorkerDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, job: covertrace, agent: scorer, instance: a}
            exp_annotations: {summary: "The scorer at a does not answer. Others have its work."}
      - {alertname: CovertraceAgentDown, eval_time: 9m}

  - name: one restart is ordinary and three are not
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="covertrace", agent="scorer", instance="a"}', values: 1x4 2x4 3 4 5x20}
    alert_rule_test:
      - {alertname: CovertraceWorkerRestarting, eval_time: 9m}
      - alertname: CovertraceWorkerRestarting
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: covertrace, agent: scorer, instance: a}
            exp_annotations: {summary: "The scorer at a keeps restarting."}
      - {alertname: CovertraceWorkerRestarting, eval_time: 30m}

  - name: a lost broker is one alert
    interval: 1m
    input_series:
      - {series: 'covertrace_broker_up{agent="scorer"}', values: 1 0x19 1x5}
      - {series: 'covertrace_broker_up{agent="inference"}', values: 1 0x19 1x5}
      - {series: 'covertrace_retries_total{agent="inference"}', values: 0+5x20}
      - {series: 'covertrace_commit_failures_total{agent="scorer"}', values: 0+5x20}
      - {series: 'covertrace_consumer_lag_records{agent="scorer", topic="requests"}', values: 9x20}
    alert_rule_test:
      - {alertname: CovertraceBrokerUnreachable, eval_time: 1m}
      - alertname: CovertraceBrokerUnreachable
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Workers that cannot reach Kafka: 2."}
      - {alertname: CovertraceBrokerUnreachable, eval_time: 22m}
      - {alertname: CovertraceRetrying, eval_time: 15m}
      - {alertname: CovertraceCommitsFailing, eval_time: 15m}
      - {alertname: CovertraceStalled, eval_time: 15m}

  - name: the broker answers, but work is put off or not committed
    interval: 1m
    input_series:
      - {series: 'covertrace_broker_up{agent="scorer"}', values: 1x20}
      - {series: 'covertrace_retries_total{agent="scorer"}', values: 0+5x20}
      - {series: 'covertrace_retries_total{agent="inference"}', values: 0 3x19}
      - {series: 'covertrace_commit_failures_total{agent="scorer"}', values: 0+5x20}
      - {series: 'covertrace_commit_failures_total{agent="inference"}', values: 0 3x19}
    alert_rule_test:
      - alertname: CovertraceRetrying
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, agent: scorer}
            exp_annotations: {summary: "The scorer keeps putting work off, though Kafka answers."}
      - alertname: CovertraceCommitsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, agent: scorer}
            exp_annotations: {summary: "Kafka keeps refusing the scorer's commits."}

  - name: a stalled topic, beside one that moves, one that is idle and a long build
    interval: 1m
    input_series:
      - {series: 'covertrace_consumer_lag_records{agent="scorer", topic="requests"}', values: 9x20}
      - {series: 'covertrace_records_total{topic="requests"}', values: 5x20}
      - {series: 'covertrace_consumer_lag_records{agent="inference", topic="passages"}', values: 9x20}
      - {series: 'covertrace_records_total{topic="passages"}', values: 0+60x20}
      - {series: 'covertrace_consumer_lag_records{agent="inference", topic="waiting"}', values: 0x20}
      - {series: 'covertrace_consumer_lag_records{agent="builder", topic="plans"}', values: 1x20}
    alert_rule_test:
      - {alertname: CovertraceStalled, eval_time: 4m}
      - alertname: CovertraceStalled
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, topic: requests}
            exp_annotations: {summary: "Records wait on requests, and none is being handled."}
      - {alertname: CovertraceFallingBehind, eval_time: 15m}

  - name: two workers report one lag and share the work
    interval: 1m
    input_series:
      - {series: 'covertrace_consumer_lag_records{agent="scorer", topic="scorer-backlog", instance="a"}', values: 1200x30}
      - {series: 'covertrace_consumer_lag_records{agent="scorer", topic="scorer-backlog", instance="b"}', values: 1200x30}
      - {series: 'covertrace_records_total{topic="scorer-backlog", instance="a"}', values: 0+60x30}
      - {series: 'covertrace_records_total{topic="scorer-backlog", instance="b"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: CovertraceFallingBehind, eval_time: 9m}
      - alertname: CovertraceFallingBehind
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, topic: scorer-backlog}
            exp_annotations: {summary: "scorer-backlog holds 10m 0s of work."}

  - name: answers turn slow
    interval: 1m
    input_series:
      - {series: 'covertrace_end_to_end_seconds_bucket{le="30.0"}', values: 0+100x20 2090+90x30}
      - {series: 'covertrace_end_to_end_seconds_bucket{le="120.0"}', values: 0+100x51}
      - {series: 'covertrace_end_to_end_seconds_bucket{le="+Inf"}', values: 0+100x51}
    alert_rule_test:
      - {alertname: CovertraceAnswersSlow, eval_time: 20m}
      - alertname: CovertraceAnswersSlow
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "More than one answer in a hundred takes over 30 s."}

  - name: a build never ends, so requests wait and then escalate
    interval: 1m
    input_series:
      - {series: 'covertrace_oldest_waiting_age_seconds{}', values: 0+60x14 0x30}
      - {series: 'covertrace_plan_versions{status="building"}', values: 1x45}
      - {series: 'covertrace_answers_total{indication="escalated", reason="rules_not_ready"}', values: 0x14 4x30}
      - {series: 'covertrace_answers_total{indication="escalated", reason="plan_silent"}', values: 0+1x45}
    alert_rule_test:
      - {alertname: CovertraceRequestsWaiting, eval_time: 5m}
      - alertname: CovertraceRequestsWaiting
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A request has waited 8m 0s for its plan's rules."}
      - {alertname: CovertracePlanMissing, eval_time: 14m}
      - alertname: CovertracePlanMissing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, reason: rules_not_ready}
            exp_annotations: {summary: "Requests are escalating as rules_not_ready."}
      - {alertname: CovertracePlanMissing, eval_time: 35m}
      - {alertname: CovertraceBuildsWaiting, eval_time: 29m}
      - alertname: CovertraceBuildsWaiting
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Plans have been waiting for the builder for half an hour."}
      - {alertname: CovertraceMostlyEscalating, eval_time: 45m}

  - name: one failed build and one dead letter
    interval: 1m
    input_series:
      - {series: 'covertrace_builds_total{cause="plan", state="built"}', values: 0+1x45}
      - {series: 'covertrace_builds_total{cause="plan", state="failed"}', values: 0x4 1x40}
      - {series: 'covertrace_dead_letters_total{fault="invalid"}', values: 0x4 1x40}
    alert_rule_test:
      - {alertname: CovertraceBuildFailed, eval_time: 4m}
      - alertname: CovertraceBuildFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, cause: plan}
            exp_annotations: {summary: "A build of rules has failed. Its cause: plan."}
      - {alertname: CovertraceBuildFailed, eval_time: 40m}
      - {alertname: CovertraceDeadLetters, eval_time: 4m}
      - alertname: CovertraceDeadLetters
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, fault: invalid}
            exp_annotations: {summary: "Records are going to the dead-letter topic as invalid."}
      - {alertname: CovertraceDeadLetters, eval_time: 25m}

  - name: a new worker has failed before its first scrape
    interval: 1m
    input_series:
      - {series: 'covertrace_builds_total{cause="plan", state="failed"}', values: _x5 1x40}
      - {series: 'covertrace_dead_letters_total{fault="failed"}', values: _x5 1x40}
    alert_rule_test:
      - alertname: CovertraceBuildFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, cause: plan}
            exp_annotations: {summary: "A build of rules has failed. Its cause: plan."}
      - {alertname: CovertraceBuildFailed, eval_time: 40m}
      - alertname: CovertraceDeadLetters
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, fault: failed}
            exp_annotations: {summary: "Records are going to the dead-letter topic as failed."}
      - {alertname: CovertraceDeadLetters, eval_time: 25m}

  - name: escalations take over
    interval: 1m
    input_series:
      - {series: 'covertrace_answers_total{indication="covered"}', values: 0+10x90}
      - {series: 'covertrace_answers_total{indication="escalated"}', values: 0+2x30 90+30x59}
    alert_rule_test:
      - {alertname: CovertraceMostlyEscalating, eval_time: 30m}
      - alertname: CovertraceMostlyEscalating
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "75% of answers are escalations."}

  - name: the LLM starts to cost a dollar a minute
    interval: 1m
    input_series:
      - {series: 'covertrace_llm_cost_dollars_total{}', values: 0+0.1x60 7+1x30}
    alert_rule_test:
      - {alertname: CovertraceLlmSpending, eval_time: 60m}
      - alertname: CovertraceLlmSpending
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The LLM has cost over $20 in an hour."}
