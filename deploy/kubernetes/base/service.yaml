apiVersion: v1
kind: Service
metadata:
  name: statvet
  labels: {app.kubernetes.io/name: statvet}
spec:
  selector: {app.kubernetes.io/name: statvet}
  ports:
    - {name: http, port: 8080, targetPort: http}
