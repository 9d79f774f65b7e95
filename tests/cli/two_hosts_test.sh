#!/usr/bin/env bash
# Trains across two network namespaces joined by a virtual cable, each with its own host name, store
# and shared memory, so that the ranks meet over TCP alone. It all happens inside namespaces of the
# test's own, which reach no network and vanish with it.
#   two_hosts_test.sh VERBATIM MPIEXEC [EXPERIMENT [FLAGS]]
# shellcheck disable=SC2016
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
if [[ -z "${INSIDE:-}" ]]; then
  INSIDE=1 exec unshare --map-root-user --net --uts --mount --pid --fork --kill-child --mount-proc \
    "$0" "$@"
fi
verbatim=$(realpath "$1") mpiexec=$2
shift 2
(($#)) || set -- quickstart_mini
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkfifo ready
unshare --net --uts --ipc --mount sh -c \
  'hostname second && mount -t sysfs sysfs /sys && mount -t tmpfs tmpfs /dev/shm && echo >ready && exec sleep infinity' &
second=$!
read -r -t 60 <>ready
hostname first
mount -t sysfs sysfs /sys
ip link add name cable type veth peer name cable netns "$second"
plug='ip link set lo up && ip address add $0/24 dev cable && ip link set dev cable up'
sh -c "$plug" 192.0.2.1
nsenter -t "$second" --net sh -c "$plug" 192.0.2.2

# Stands in for ssh.
cat >remote <<END
#!/bin/sh
shift
exec nsenter -t $second --net --uts --ipc --mount sh -c "\$*"
END
chmod +x remote

# The store is named after the host, and the third rank shares the first one's.
train() {
  UCX_NET_DEVICES=cable "$mpiexec" -launcher rsh -launcher-exec "$work/remote" -iface cable \
    -hosts 192.0.2.1,192.0.2.2 -wdir "$work" -n 3 \
    sh -c 'exec "$0" run --json --store "$(hostname)" "$@"' "$verbatim" "$@"
}
field() { grep -oE "\"$1\": \"?[0-9a-f]+" "$2"; }

"$verbatim" run --json --store alone "$@" >alone.json
"$verbatim" run --json --store first "$@" --stop_after 5 >/dev/null
train "$@" >together.json
[[ "$(field resumed_from together.json)" == *': 5' ]]
[[ "$(field state together.json)" == "$(field state alone.json)" ]]
[[ -n "$(find second -name 'data.*')" && -z "$(find second -name 'run.*')" ]]
packets=$(</sys/class/net/cable/statistics/rx_packets)
((packets > 100))
echo "one $(field state together.json)\" alone and across two hosts; $packets packets came over the cable"
