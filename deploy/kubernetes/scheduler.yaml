apiVersion: apps/v1
kind: Deployment
metadata:
  name: scheduler
spec:
  replicas: 1
  # Two schedulers behind one name would split the workers between them.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: scheduler }
  template:
    metadata:
      labels: { app: scheduler, gdask/part-of: cluster }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: scheduler
          image: gdask
          args: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --dashboard-address, "0.0.0.0:8787"]
          ports:
            - { name: dask, containerPort: 8786 }
            - { name: dashboard, containerPort: 8787 }
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 2Gi }
          readinessProbe:
            httpGet: { port: dashboard, path: /health }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { port: dashboard, path: /health }
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: scheduler
spec:
  selector: { app: scheduler }
  ports:
    - { name: dask, port: 8786, targetPort: dask }
    - { name: dashboard, port: 8787, targetPort: dashboard }
