# shellcheck shell=bash disable=SC2034
# Sourced by the tests and the benchmark. It gives them:
#
#     eal                       options with which DPDK needs no hugepages and touches no device
#     one_lcore, two_lcores     an option that picks CPUs among those that the process may use
#     plugins                   a temporary folder to load drivers from

# DPDK loads no driver from below a folder that anyone can write to, as a checkout in /tmp is.
cache=${XDG_CACHE_HOME:-$HOME/.cache}
mkdir -p "$cache"
plugins=$(mktemp -d "$cache/combcrypt-dpdk.XXXXXX")
trap 'rm -rf "$plugins"' EXIT
export RUNTIME_DIRECTORY=$plugins

cpus=$(taskset --cpu-list --pid $$ | sed 's/.*: //')
one_lcore=--lcores=0@${cpus##*[,-]}
two_lcores=$one_lcore,1@${cpus%%[,-]*}
eal=(--no-huge -m 1024 --no-pci --no-shconf --no-telemetry)
# On Hyper-V, this driver would otherwise take over interfaces by itself.
if compgen -G "$(pkg-config --variable=libdir libdpdk)/librte_net_vdev_netvsc.so*" >/dev/null; then
  eal+=(--vdev "net_vdev_netvsc,ignore=1")
fi
