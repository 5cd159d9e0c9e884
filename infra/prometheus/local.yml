# For `covertrace up`, or agents on their default ports.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: covertrace
    static_configs:
      - {targets: ["127.0.0.1:9401"], labels: {agent: scorer}}
      - {targets: ["127.0.0.1:9402"], labels: {agent: inference}}
      - {targets: ["127.0.0.1:9403"], labels: {agent: builder}}
