# gcmon-lua beside an application: metrics on the pod's port 9464, and alerts in the sidecar's log.
# Put your own images in. The application needs no change.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # The monitor finds the application in /proc, and its socket through /proc/PID/root. That
      # takes one process namespace and one user, and no capability.
      shareProcessNamespace: true
      securityContext:
        runAsUser: 1654
        runAsGroup: 1654
        runAsNonRoot: true
      containers:
        - name: api
          image: api:latest
        - name: gcmon
          image: gcmon-lua:latest
          args: [--all, --follow, --metrics, "0.0.0.0:9464", alerts, max_pause_ms=100]
          ports:
            - name: gc-metrics
              containerPort: 9464
          resources:
            requests:
              cpu: 10m
              memory: 16Mi
            limits:
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
