# kubectl apply --kustomize deploy/kubernetes
# Fill in common/ first. To run again, as after adding images: kubectl --namespace gdask delete job run
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gdask
resources: [scheduler.yaml, workers.yaml, job.yaml, serve.yaml]
components: [common]
