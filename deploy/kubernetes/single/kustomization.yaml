# One replica, with SQLite on a volume. The Secret statvet must hold `token`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, volume.yaml]
patches:
  - path: patch.yaml
