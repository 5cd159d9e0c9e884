# Edit the images and settings here, create the secrets that docs/sre.md lists, then: kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: covertrace

resources:
  - topics.yaml
  - agents.yaml
  - console.yaml
  - scaling.yaml  # Needs KEDA.
  - monitoring.yaml  # Needs the Prometheus Operator.

patches:
  - path: patches/pod.yaml
    target: {kind: Deployment|Job}
  - path: patches/probes.yaml
    target: {kind: Deployment, name: scorer|inference|builder}
  - path: patches/gpu.yaml  # Without this, the scorer runs on CPUs.

images:
  - {name: covertrace-app, newName: registry.example.org/covertrace-app, newTag: 0.1.0}
  - {name: covertrace-inference, newName: registry.example.org/covertrace-inference, newTag: 0.1.0}
  - {name: covertrace-scorer, newName: registry.example.org/covertrace-scorer, newTag: 0.1.0}
  - {name: covertrace-scorer-cuda, newName: registry.example.org/covertrace-scorer-cuda, newTag: 0.1.0}
  - {name: oauth2-proxy, newName: registry.example.org/oauth2-proxy, newTag: v7.12.0}

configMapGenerator:
  - name: settings
    literals:
      - COVERTRACE_BOOTSTRAP_SERVERS=kafka.example.org:9093
      - COVERTRACE_KAFKA_SECURITY_PROTOCOL=SASL_SSL
      - COVERTRACE_KAFKA_SASL_MECHANISM=SCRAM-SHA-512
      - COVERTRACE_CONSOLE_ALLOWED_HOSTS=review.example.org
