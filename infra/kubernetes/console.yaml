# The console believes the user header only from the oauth2-proxy beside it. Point your ingress at the service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: console
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: console}
  template:
    metadata:
      labels: {app.kubernetes.io/component: console}
    spec:
      containers:
        - name: covertrace
          image: covertrace-app
          args: [run, console]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: console}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          env:
            - {name: COVERTRACE_CONSOLE_HOST, value: 0.0.0.0}
            - {name: COVERTRACE_CONSOLE_USER_HEADER, value: X-Forwarded-Email}
            - {name: COVERTRACE_CONSOLE_TRUSTED_PROXIES, value: 127.0.0.1}
            - name: COVERTRACE_CONSOLE_DATABASE_URL  # Required: SQLite would be lost with the pod.
              valueFrom:
                secretKeyRef: {name: console, key: COVERTRACE_CONSOLE_DATABASE_URL}
          startupProbe:
            httpGet: {path: /healthz, port: 8080}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
            timeoutSeconds: 5
        - name: sign-in
          image: oauth2-proxy
          args:
            - --http-address=0.0.0.0:4180
            - --upstream=http://127.0.0.1:8080/
            - --upstream-timeout=150s  # Past the API's longest wait, or a caller would send its lines again.
            - --provider=oidc
            - --request-logging=false  # Query strings hold searches.
            - --pass-basic-auth=false  # Otherwise it drops the Authorization header.
            - --skip-auth-route=^/api/v1/  # These two take the console's bearer tokens.
            - --skip-auth-route=^/cds-services
          envFrom:
            - secretRef: {name: sign-in}
          ports:
            - {name: http, containerPort: 4180}
          readinessProbe:
            httpGet: {path: /ping, port: http}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: console
spec:
  selector: {app.kubernetes.io/component: console}
  ports:
    - {name: http, port: 80, targetPort: http}
