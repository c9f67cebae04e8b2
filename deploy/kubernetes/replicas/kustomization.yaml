# Three replicas that share the work. The Secret statvet must hold `token`, and in `state` a postgres:// URL.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, disruption.yaml]
patches:
  - path: patch.yaml
