apiVersion: apps/v1
kind: Deployment
metadata:
  name: statvet
  labels: {app.kubernetes.io/name: statvet}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: statvet}
  template:
    metadata:
      labels: {app.kubernetes.io/name: statvet}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: statvet
          image: statvet
          args: [serve, --config, /etc/statvet/statvet.yaml]
          ports:
            - {name: http, containerPort: 8080}
          env:
            # Go collects garbage harder near this figure, short of the limit below.
            - {name: GOMEMLIMIT, value: 800MiB}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          # A start may migrate the store first.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/statvet, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/statvet, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: statvet}
        - name: secrets
          secret: {secretName: statvet}
        - name: tmp
          emptyDir: {}
