# KEDA sets the replicas of the scorer and of inference. Workers have no instance id, so one that is scaled away
# gives up its partitions at once.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorer
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: scorer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: scorer}
    spec:
      containers:
        - name: covertrace
          image: covertrace-scorer
          args: [run, scorer]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: scorer}
          resources:
            requests: {cpu: 2, memory: 1Gi}
            limits: {memory: 2Gi}
          env:
            - {name: COVERTRACE_RETRIEVER_THREADS, value: "2"}  # As many as the CPUs requested.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inference
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: inference}
  template:
    metadata:
      labels: {app.kubernetes.io/component: inference}
    spec:
      containers:
        - name: covertrace
          image: covertrace-inference
          args: [run, inference]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: inference}
          resources:
            requests: {cpu: 1, memory: 1Gi}
            limits: {memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: builder
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: builder}
  template:
    metadata:
      labels: {app.kubernetes.io/component: builder}
    spec:
      containers:
        - name: covertrace
          image: covertrace-app
          args: [run, builder]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: builder}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
