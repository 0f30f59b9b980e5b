# Replicas on GPUs, sharing a PostgreSQL of yours. docs/integrator/deployment.md gives the steps.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: passerby
spec:
  replicas: 2
  selector:
    matchLabels:
      app: passerby
  strategy:
    type: Recreate # a new image may bring a migration or a model, which all must take up together
  template:
    metadata:
      labels:
        app: passerby
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set PASSERBY_PORT to tcp://…
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: passerby
          image: passerby:cuda # push it to your registry, and name it here
          ports:
            - name: http
              containerPort: 8000
          env:
            - name: PASSERBY_API_KEY
              valueFrom:
                secretKeyRef: { name: passerby, key: api-key }
            - name: PASSERBY_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: passerby, key: database-url }
            - name: PASSERBY_MILVUS_URL
              valueFrom:
                secretKeyRef: { name: passerby, key: milvus-url, optional: true }
            - name: PASSERBY_MILVUS_TOKEN
              valueFrom:
                secretKeyRef: { name: passerby, key: milvus-token, optional: true }
          resources:
            requests: { cpu: "4", memory: 8Gi }
            limits: { memory: 8Gi, nvidia.com/gpu: 1 }
          startupProbe: # it listens once its index is full
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            failureThreshold: 360
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"] # until the Service has stopped sending to it
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: passerby
spec:
  selector:
    app: passerby
  ports:
    - { name: http, port: 8000, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: passerby
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: passerby
