apiVersion: apps/v1
kind: Deployment
metadata:
  name: failover-cleanup-manager
  namespace: failover-cleanup
spec:
  # Ramen waits while a decision of ours exists, so a second manager stands ready.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: failover-cleanup-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: failover-cleanup-manager
    spec:
      serviceAccountName: failover-cleanup-manager
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: failover-cleanup-manager
      containers:
      - name: manager
        image: failover-cleanup:latest
        args:
        - manager
        - --mode=automatic
        - --health-address=:8081
        - --metrics-address=:8080
        env:
        - name: AGENT_IMAGE
          value: failover-cleanup:latest
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: GOGC
          value: "30"
        - name: GOMEMLIMIT
          value: 640MiB
        ports:
        - name: metrics
          containerPort: 8080
        - name: health
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
        # docs/performance.md has the measurements behind these, GOGC and GOMEMLIMIT.
        resources:
          requests:
            cpu: 200m
            memory: 256Mi
          limits:
            cpu: "2"
            memory: 768Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
