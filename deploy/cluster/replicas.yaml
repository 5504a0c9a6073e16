# A patch for ../kubernetes/server.yaml. Each server's volume is only a cache now.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: takeback
  namespace: takeback
spec:
  replicas: 3
  podManagementPolicy: Parallel
  template:
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: takeback }
      containers:
        - name: server
          env:
            # Named here, so that no pod starts without them and becomes a server of its own.
            - name: TAKEBACK_STORE
              valueFrom:
                secretKeyRef: { name: takeback, key: TAKEBACK_STORE }
            - name: TAKEBACK_OBJECTS
              valueFrom:
                secretKeyRef: { name: takeback, key: TAKEBACK_OBJECTS }
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            # With IPv6, put the address in brackets.
            - { name: TAKEBACK_ADVERTISE, value: "http://$(POD_IP):7777" }
          readinessProbe:
            periodSeconds: 2
