# Where the Dask operator is installed: kubectl apply --kustomize deploy/operator
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gdask
resources: [daskjob.yaml, network-policy.yaml]
components: [../kubernetes/common]
