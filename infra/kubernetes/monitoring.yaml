apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: covertrace
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: covertrace}
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        - {targetLabel: job, replacement: covertrace}
        - {targetLabel: agent, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
