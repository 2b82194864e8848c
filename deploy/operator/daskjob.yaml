# A cluster for one run, which the operator removes afterwards.
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: gdask
  # The operator passes these on to every pod.
  labels: { gdask/part-of: cluster }
spec:
  job:
    spec:
      # The operator deletes the cluster when this pod fails. Restarted in place, the run resumes instead.
      restartPolicy: OnFailure
      activeDeadlineSeconds: 172800
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: run
          image: gdask
          args: [gdask, run, $(SOURCE), $(STORE), --scheduler, $(DASK_SCHEDULER_ADDRESS)]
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
  cluster:
    spec:
      worker:
        replicas: 8
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: worker
              image: gdask
              # One process a pod, since the operator knows a worker by its pod's name.
              args: [dask, worker, $(DASK_SCHEDULER_ADDRESS), --name, $(DASK_WORKER_NAME), --nthreads, "1",
                     --memory-limit, 3GiB, --no-dashboard]
              envFrom:
                - configMapRef: { name: settings }
                - secretRef: { name: credentials }
              resources:
                requests: { cpu: "1", memory: 3584Mi, ephemeral-storage: 8Gi }
                limits: { memory: 3584Mi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: tmp, mountPath: /tmp }
          volumes:
            - { name: tmp, emptyDir: {} }
      scheduler:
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
                - { name: tcp-comm, containerPort: 8786, protocol: TCP }
                - { name: http-dashboard, containerPort: 8787, protocol: TCP }
              resources:
                requests: { cpu: 500m, memory: 1Gi }
                limits: { memory: 2Gi }
              readinessProbe:
                httpGet: { port: http-dashboard, path: /health }
                timeoutSeconds: 5
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: tmp, mountPath: /tmp }
          volumes:
            - { name: tmp, emptyDir: {} }
        service:
          type: ClusterIP
          selector: { dask.org/cluster-name: gdask, dask.org/component: scheduler }
          ports:
            - { name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP }
            - { name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP }
