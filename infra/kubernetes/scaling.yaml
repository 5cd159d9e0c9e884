# Scaling on lag. A threshold is records for each worker, and lag includes a second of uncommitted work.
# The waiting topic is left out: more workers would not bring a missing plan.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: kafka
spec:
  secretTargetRef:
    - {parameter: sasl, name: keda, key: sasl}
    - {parameter: tls, name: keda, key: tls}
    - {parameter: username, name: keda, key: username}
    - {parameter: password, name: keda, key: password}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: scorer
spec:
  scaleTargetRef: {name: scorer, envSourceContainerName: covertrace}
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: kafka
      authenticationRef: {name: kafka}
      metadata:
        bootstrapServersFromEnv: COVERTRACE_BOOTSTRAP_SERVERS
        topic: covertrace.requests
        consumerGroup: covertrace.requests
        offsetResetPolicy: earliest
        lagThreshold: "20000"
    - type: kafka
      authenticationRef: {name: kafka}
      metadata:
        bootstrapServersFromEnv: COVERTRACE_BOOTSTRAP_SERVERS
        topic: covertrace.scorer-backlog
        consumerGroup: covertrace.scorer-backlog
        offsetResetPolicy: earliest
        lagThreshold: "2000"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: inference
spec:
  scaleTargetRef: {name: inference, envSourceContainerName: covertrace}
  minReplicaCount: 2
  maxReplicaCount: 12
  triggers:
    - type: kafka
      authenticationRef: {name: kafka}
      metadata:
        bootstrapServersFromEnv: COVERTRACE_BOOTSTRAP_SERVERS
        topic: covertrace.passages
        consumerGroup: covertrace.passages
        offsetResetPolicy: earliest
        lagThreshold: "20000"
    - type: kafka
      authenticationRef: {name: kafka}
      metadata:
        bootstrapServersFromEnv: COVERTRACE_BOOTSTRAP_SERVERS
        topic: covertrace.inference-backlog
        consumerGroup: covertrace.inference-backlog
        offsetResetPolicy: earliest
        lagThreshold: "5000"
