# For compose.yaml. Docker's DNS lists every container of a service, so scaled workers are found too.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: covertrace
    dns_sd_configs:
      - {names: [scorer, inference, builder], type: A, port: 9400}
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: agent}
