# The workbench, read-only. Its pod starts over until the store's first run has finished.
# To let people judge, give it GDASK_TOKEN, and --verdicts on a volume that lasts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: serve
spec:
  replicas: 1
  selector:
    matchLabels: { app: serve }
  template:
    metadata:
      labels: { app: serve }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: serve
          image: gdask
          args: [gdask, serve, $(STORE), --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: credentials }
          env:
            # Add the name of your Ingress.
            - { name: GDASK_HOSTS, value: "serve,serve.gdask.svc,serve.gdask.svc.cluster.local" }
          ports:
            - { name: http, containerPort: 8000 }
          resources:
            requests: { cpu: 500m, memory: 2Gi, ephemeral-storage: 8Gi }
            limits: { memory: 4Gi }
          readinessProbe:
            httpGet: { port: http, path: / }
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: { port: http }
            periodSeconds: 30
            failureThreshold: 10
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
  name: serve
spec:
  selector: { app: serve }
  ports:
    - { name: http, port: 80, targetPort: http }
