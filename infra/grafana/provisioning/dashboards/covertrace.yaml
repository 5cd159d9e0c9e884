apiVersion: 1
providers:
  - name: covertrace
    type: file
    options:
      path: /etc/grafana/dashboards
