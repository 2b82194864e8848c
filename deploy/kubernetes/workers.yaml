# Scale it at any time, and to 0 when the Job has ended.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: workers
spec:
  replicas: 4
  selector:
    matchLabels: { app: workers }
  template:
    metadata:
      labels: { app: workers, gdask/part-of: cluster }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: gdask
          # A pod's processes share one copy of the vectors. Their limits add up to less than the pod's, so
          # that Dask ends the one that takes too much before the kernel ends them all.
          args: [dask, worker, "tcp://scheduler:8786", --nworkers, "2", --nthreads, "1", --memory-limit, 3GiB,
                 --no-dashboard, --dashboard-address, "0.0.0.0:8788"]
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: credentials }
          ports:
            - { name: health, containerPort: 8788 }
          resources:
            requests: { cpu: "2", memory: 7Gi, ephemeral-storage: 8Gi }
            limits: { memory: 7Gi }
          # Patient, since a busy worker may be slow to answer.
          livenessProbe:
            httpGet: { port: health, path: /health }
            periodSeconds: 60
            timeoutSeconds: 30
            failureThreshold: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
