apiVersion: apps/v1
kind: Deployment
metadata:
  name: statvet
spec:
  replicas: 1
  # The old pod must let go of the file first.
  strategy: {type: Recreate}
  template:
    spec:
      containers:
        - name: statvet
          env:
            - {name: STATVET_STATE, value: /var/lib/statvet/statvet.db}
          volumeMounts:
            - {name: state, mountPath: /var/lib/statvet}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: statvet}
