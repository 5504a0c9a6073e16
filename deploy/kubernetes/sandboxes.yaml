# Where sandboxes run, and all that the server may do there. docs/operate/kubernetes.md explains it.
apiVersion: v1
kind: Namespace
metadata:
  name: takeback
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: takeback
  namespace: takeback
---
# Keep nothing else here: whoever may create pods in a namespace can read its secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: takeback-sandboxes
  labels:
    # The guest starts as root, and becomes user 1000 before it runs anything.
    pod-security.kubernetes.io/enforce: baseline
---
# It shuts a sandbox off from all but its own node. The server will not start without this policy.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: takeback-sandboxes
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: takeback
  namespace: takeback-sandboxes
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # A WebSocket opens with a GET. Newer API servers ask for `create` as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, get, list, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [deny-all]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: takeback
  namespace: takeback-sandboxes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: takeback
subjects:
  - kind: ServiceAccount
    name: takeback
    namespace: takeback
