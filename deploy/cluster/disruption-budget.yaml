# A server that stops needs others to hand its apps to.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: takeback
  namespace: takeback
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: takeback }
