# What is yours to fill in, for the plain manifests and the operator's DaskJob alike.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [namespace.yaml, settings.yaml, secret.yaml, network-policy.yaml]
images:
  - name: gdask
    newName: registry.example.org/gdask
    newTag: 0.1.0
