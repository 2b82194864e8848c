# Whoever reaches the scheduler or a worker can run any code with the store's credentials. Only the
# cluster's own pods may: not the workbench, which faces outwards. `kubectl port-forward` still works.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: cluster
spec:
  podSelector:
    matchLabels: { gdask/part-of: cluster }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { gdask/part-of: cluster }
