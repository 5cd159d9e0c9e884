# Until this has run, the services exit and are restarted.
apiVersion: batch/v1
kind: Job
metadata:
  name: topics
spec:
  ttlSecondsAfterFinished: 60  # A job cannot be changed, so it makes way for the next apply.
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: covertrace
          image: covertrace-app
          args: [topics, create]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: topics}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
