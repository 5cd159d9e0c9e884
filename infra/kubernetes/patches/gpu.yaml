apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorer
spec:
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}  # There may be no spare GPU for a new pod to start on.
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: covertrace
          image: covertrace-scorer-cuda
          resources:
            requests: {memory: 4Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
