# The server. Apply sandboxes.yaml first, and replace both names of the image with one that your nodes can pull.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: takeback
  namespace: takeback
spec:
  # A data folder has one server. ../kustomization.yaml runs three on a shared store.
  replicas: 1
  serviceName: takeback
  selector:
    matchLabels: { app.kubernetes.io/name: takeback }
  template:
    metadata:
      labels: { app.kubernetes.io/name: takeback }
    spec:
      serviceAccountName: takeback
      # The service's own variables would begin with TAKEBACK_, as settings do.
      enableServiceLinks: false
      # Above --shutdown-grace, so that turns can finish and work is saved.
      terminationGracePeriodSeconds: 180
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise each start would open the server's private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: takeback
          imagePullPolicy: IfNotPresent
          env:
            - { name: TAKEBACK_BACKEND, value: kubernetes }
            - { name: TAKEBACK_SANDBOX_IMAGE, value: takeback }
            - { name: TAKEBACK_LISTEN, value: "0.0.0.0:7777" }
            - { name: TAKEBACK_DATA_DIR, value: /var/lib/takeback/data }
            - { name: TAKEBACK_CACHE_DIR, value: /var/lib/takeback/cache }
          # Any other settings, such as TAKEBACK_PUBLIC_URL, TAKEBACK_TOKEN and a model's key.
          envFrom:
            - secretRef: { name: takeback, optional: true }
          ports:
            - { name: http, containerPort: 7777 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/takeback }
            - { name: tmp, mountPath: /tmp }
            - { name: home, mountPath: /home/app }
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: home, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: takeback
  namespace: takeback
spec:
  selector: { app.kubernetes.io/name: takeback }
  ports:
    - { name: http, port: 7777, targetPort: http }
