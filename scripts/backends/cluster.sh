# shellcheck shell=bash
# A Kubernetes of one node, in a network namespace of its own, with deploy/kubernetes applied.

# An address on the node's loopback, since a kubelet will not take 127.0.0.1.
node_address=10.99.0.1
# Where pods find the API server. With no kube-proxy, it is on the loopback too.
services_address=10.98.0.1

start_cluster() {
  local folder
  make_credentials
  daemon node exec unshare --user --net --mount sleep infinity
  node=$!
  await node test ! "/proc/$node/ns/user" -ef /proc/self/ns/user
  echo 0 0 65536 >"/proc/$node/uid_map"
  echo 0 0 65536 >"/proc/$node/gid_map"
  on_node ip link set lo up
  on_node ip address add $node_address/32 dev lo
  # The kernel's other settings belong to the network namespace.
  for folder in /proc/sys/{kernel,vm}; do on_node mount --bind -o ro,nosuid,nodev,noexec "$folder" "$folder"; done
  on_node mount --make-rshared /

  start_control_plane
  start_node
  serve_pods
  kubectl apply --filename "${root:?}/deploy/kubernetes/sandboxes.yaml" --filename <(cluster_objects) >/dev/null
  write_kubeconfig server "$(kubectl create token takeback --namespace takeback --duration 24h)"
  await kubelet kubectl wait node/node --for condition=Ready --timeout 1s
  await controllers kubectl get serviceaccount default --namespace takeback-sandboxes
}

on_node() { nsenter --target "$node" --user --net --mount "$@"; }

kubectl() { command kubectl --kubeconfig "${run:?}/admin.kubeconfig" --cache-dir "$run/kubectl" "$@"; }

make_credentials() {
  local token
  openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=authority -keyout "$run/ca.key" -out "$run/ca.crt" 2>/dev/null
  openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=api -CA "$run/ca.crt" -CAkey "$run/ca.key" \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,IP:$services_address \
    -keyout "$run/api.key" -out "$run/api.crt" 2>/dev/null
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$run/tokens.csv"
  # The API server has the same address inside the node's network and outside it.
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => s.close(console.log("%d", s.address().port)))')
  write_kubeconfig admin "$token"
}

# write_kubeconfig NAME TOKEN
write_kubeconfig() {
  cat >"$run/$1.kubeconfig" <<YAML
apiVersion: v1
kind: Config
clusters: [{ name: test, cluster: { server: "https://127.0.0.1:$port", certificate-authority: $run/ca.crt } }]
users: [{ name: $1, user: { token: "$2" } }]
contexts: [{ name: test, context: { cluster: test, user: $1, namespace: takeback-sandboxes } }]
current-context: test
YAML
}

start_control_plane() {
  local admin=(--kubeconfig "$run/admin.kubeconfig" --leader-elect=false --secure-port 0)
  daemon etcd on_node etcd --data-dir /run/etcd
  daemon api on_node kube-apiserver --etcd-servers http://127.0.0.1:2379 --secure-port "$port" \
    --advertise-address $node_address --service-cluster-ip-range 10.98.0.0/24 \
    --tls-cert-file "$run/api.crt" --tls-private-key-file "$run/api.key" \
    --token-auth-file "$run/tokens.csv" --authorization-mode RBAC --service-account-issuer test \
    --service-account-key-file "$run/api.key" --service-account-signing-key-file "$run/api.key" \
    --kubelet-preferred-address-types InternalIP
  daemon inner-relay on_node socat "UNIX-LISTEN:$run/api.sock,fork" "TCP:127.0.0.1:$port,nodelay"
  daemon outer-relay socat "TCP-LISTEN:$port,bind=127.0.0.1,fork,nodelay,backlog=128" "UNIX:$run/api.sock"
  await api kubectl get --raw /readyz
  daemon controllers on_node kube-controller-manager "${admin[@]}" --pvclaimbinder-sync-period 1s \
    --root-ca-file "$run/ca.crt"
  daemon scheduler on_node kube-scheduler "${admin[@]}"
}

start_node() {
  local image state=${scratch:?}/node
  mkdir -p "$run/cni" "$state"
  cat >"$run/cni/pods.conflist" <<JSON
{ "cniVersion": "0.4.0", "name": "pods",
  "plugins": [{ "type": "ptp",
    "ipam": { "type": "host-local", "subnet": "10.97.0.0/24", "routes": [{ "dst": "$services_address/32" }] } }] }
JSON
  cat >"$run/containerd.toml" <<TOML
version = 2
root = "${store:?}/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:latest"
disable_apparmor = true
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$run/cni" }
TOML
  # In a user namespace, a kubelet may do without the kernel settings that it would change.
  cat >"$run/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: { KubeletInUserNamespace: true }
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
address: $node_address
failSwapOn: false
singleProcessOOMKill: true
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: { nodefs.available: 0%, imagefs.available: 0% }
volumePluginDir: $state/plugins
YAML
  daemon containerd on_node containerd --config "$run/containerd.toml"
  await containerd ctr version
  for image in pause takeback; do import_image "localhost/$image:latest"; done
  daemon kubelet on_node kubelet --config "$run/kubelet.yaml" --kubeconfig "$run/admin.kubeconfig" \
    --root-dir "$state/kubelet" --hostname-override node --node-ip $node_address
}

# For servers that run in pods. Three more ports lead to sockets in $run/pods, where a test can listen.
serve_pods() {
  local number
  install --directory --mode 777 "$run"/pods{,/disk-{0..2}}
  on_node ip address add $services_address/32 dev lo
  daemon pods-api on_node socat "TCP-LISTEN:443,bind=$services_address,fork,nodelay" "TCP:127.0.0.1:$port,nodelay"
  for number in 9000 9001 9002; do
    daemon "pods-$number" on_node socat "TCP-LISTEN:$number,bind=$services_address,fork,nodelay,backlog=128" \
      "UNIX:$run/pods/$number.sock"
  done
}

ctr() { on_node ctr --namespace k8s.io "$@"; }

# containerd also names each image by its id, and keeps an old build for as long as that name is there.
import_image() {
  local new old
  new=sha256:$(podman image inspect --format '{{.Id}}' "$1")
  old=$(cat "$store/imported/$1" 2>/dev/null) || true
  [[ $old != "$new" || ! $(ctr images list --quiet "name==$1") ]] || return 0
  podman save --quiet "$1" | ctr images import - >/dev/null
  [[ ! $old || $old == "$new" ]] || ctr images remove "$old" &>/dev/null
  install -D /dev/stdin "$store/imported/$1" <<<"$new"
}

# A runtime class, and volumes in place of a provisioner.
cluster_objects() {
  local number
  printf '%s\n' --- '{ apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: { name: test }, handler: runc }'
  for number in {1..80}; do
    cat <<YAML
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: disk-$number }
spec:
  storageClassName: test
  capacity: { storage: 20Gi }
  accessModes: [ReadWriteOnce]
  hostPath: { path: "$scratch/disks/$number", type: DirectoryOrCreate }
YAML
  done
  for number in {0..2}; do
    cat <<YAML
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: server-$number }
spec:
  claimRef: { namespace: takeback, name: data-takeback-$number }
  capacity: { storage: 50Gi }
  accessModes: [ReadWriteOnce]
  hostPath: { path: "$run/pods/disk-$number" }
YAML
  done
}
