# Each new pod goes on where the last one stopped.
apiVersion: batch/v1
kind: Job
metadata:
  name: run
spec:
  backoffLimit: 10
  podFailurePolicy:
    rules:
      # An eviction is no failure of the run.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
  template:
    metadata:
      labels: { app: run, gdask/part-of: cluster }
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: run
          image: gdask
          args: [gdask, run, $(SOURCE), $(STORE), --scheduler, "tcp://scheduler:8786"]
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: credentials }
          resources:
            requests: { cpu: "1", memory: 3Gi }
            limits: { memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
