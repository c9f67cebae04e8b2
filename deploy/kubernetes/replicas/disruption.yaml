apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: statvet
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: statvet}
