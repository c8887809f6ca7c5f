# What .ci/packaging and .ci/packaging-extras share. Each defines `build`, which has the network,
# and `run`, which has only loopback, and then calls `main`.
# shellcheck shell=bash
set -euo pipefail
tools=${CROSSFN_TOOLS:?set CROSSFN_TOOLS to the folder that .ci/install-tools filled}
checkout=$(cd "$(dirname "$0")/.." && pwd)
registry=127.0.0.1:5000
servers=()
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}

step() { printf '\n== %s (%d s)\n' "$1" $((EPOCHSECONDS - started)); }
fail() { echo "FAILED: $*" >&2; exit 1; }

# expect TEXT COMMAND...: the command succeeds and prints TEXT.
expect() {
  local output
  output=$("${@:2}")
  grep -qF -- "$1" <<<"$output" || fail "'${*:2}' did not print '$1': $output"
}

wait_until() {
  for _ in $(seq 600); do "$@" &>/dev/null && return; sleep 0.1; done
  fail "timed out on: $*"
}

# The files that git sees, committed or not, as a new repository.
copy_checkout() {
  mkdir "$1"
  (cd "$checkout" && git ls-files -z --cached --others --exclude-standard |
    tar --null --ignore-failed-read -cT -) | tar -C "$1" -xm
  git -C "$1" init -q
  git -C "$1" add -A
  git -C "$1" -c user.name=ci -c user.email=ci@example.invalid commit -qm Snapshot
}

configure_containers() {
  export CONTAINERS_CONF=$work/containers.conf CONTAINERS_STORAGE_CONF=$work/storage.conf
  export DOCKER_CONFIG=$work/docker DOCKER_HOST=unix://$work/podman.sock
  export REGISTRY_AUTH_FILE=$DOCKER_CONFIG/config.json
  mkdir -p "$DOCKER_CONFIG"
  echo '{}' >"$DOCKER_CONFIG/config.json"
  printf '%s\n' '[storage]' 'driver="overlay"' "graphroot='$work/graph'" "runroot='$work/run'" \
    >"$CONTAINERS_STORAGE_CONF"
  printf '%s\n' '[containers]' 'netns="slirp4netns"' 'default_ulimits=["nofile=4096:4096","nproc=4096:4096"]' \
    '[engine]' 'runtime="runc"' 'cgroup_manager="cgroupfs"' 'events_logger="file"' "tmp_dir='$work/libpod'" \
    '[network]' "network_config_dir='$work/net'" >"$CONTAINERS_CONF"
}

start_registry() {
  htpasswd -Bbc "$work/htpasswd" dev correct-horse
  printf '%s\n' 'version: 0.1' "storage: {filesystem: {rootdirectory: $work/registry}}" \
    "http: {addr: '$registry'}" "auth: {htpasswd: {realm: test, path: $work/htpasswd}}" >"$work/registry.yaml"
  env -u REGISTRY_AUTH_FILE docker-registry serve "$work/registry.yaml" &>"$work/registry.log" &
  servers+=($!)
  wait_until grep -q 'listening on' "$work/registry.log"
}

log_in() { crane auth login "$registry" --username dev --password "$1" 2>/dev/null; }

# One certificate serves both ends.
make_certificates() {
  local key=(-newkey rsa:2048 -nodes -days 1)
  mkdir -m 755 "$work/tls"
  openssl req -x509 "${key[@]}" -subj /CN=ca -keyout "$work/ca.key" -out "$work/tls/ca.crt" 2>/dev/null
  openssl req -x509 "${key[@]}" -subj /CN=function -CA "$work/tls/ca.crt" -CAkey "$work/ca.key" \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$work/tls/tls.key" -out "$work/tls/tls.crt" 2>/dev/null
  chmod 644 "$work"/tls/*
}

# Starts an image as Crossplane would, but with a read-only root.
start_container() {
  podman run --detach --replace --name function --pull never --network host --read-only --read-only-tmpfs=false \
    --user 2000:2000 --cap-drop all --security-opt no-new-privileges \
    --volume "$work/tls:/tls/server:ro" --env TLS_SERVER_CERTS_DIR=/tls/server "$1" >/dev/null
}

call() { "$tools/python/bin/python" "$checkout/.ci/packaging-call.py" 127.0.0.1:9443 "$work/tls" "$1"; }

stop_servers() {
  podman rm --all --force --time 0 >/dev/null || true
  for server in "${servers[@]}"; do kill "$server" 2>/dev/null && wait "$server" || true; done
}

main() {
  if [ "${1:-}" = --isolated ]; then
    ip link set lo up
    cd "$work"
    configure_containers
    trap stop_servers EXIT
    make_certificates
    run
    return
  fi
  local script
  script=$(realpath "$0")
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  export work started=$EPOCHSECONDS PATH=$work/bin:$tools/bin:$PATH
  cd "$work"
  build
  # Podman's mounts and firewall rules end with these namespaces.
  unshare --net --mount "$script" --isolated
  step passed
}
