# Three servers on PostgreSQL and S3: kubernetes/server.yaml, with replicas. docs/operate/cluster.md explains it.
#
#   kubectl apply --kustomize deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/sandboxes.yaml
  - kubernetes/server.yaml
  - cluster/disruption-budget.yaml
patches:
  - path: cluster/replicas.yaml
images:
  # Name one that your nodes can pull.
  - { name: takeback, newName: takeback, newTag: latest }
replacements:
  - source:
      kind: StatefulSet
      fieldPath: spec.template.spec.containers.[name=server].image
    targets:
      - select: { kind: StatefulSet }
        fieldPaths: ["spec.template.spec.containers.[name=server].env.[name=TAKEBACK_SANDBOX_IMAGE].value"]
