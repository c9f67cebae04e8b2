# SQLite needs a block volume, not a network file system.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: statvet
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
