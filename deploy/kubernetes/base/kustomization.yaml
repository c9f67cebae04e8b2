apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml]
configMapGenerator:
  - name: statvet
    files: [statvet.yaml]
# Name the image that you built from deploy/Dockerfile and pushed.
images:
  - {name: statvet, newName: registry.example.com/statvet, newTag: local}
