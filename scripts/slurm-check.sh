#!/usr/bin/env bash
# Runs `pinlane fft` under a real, throwaway Slurm on this machine: with srun, as a job array, and with both.
# Needs root and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. Run `npm run build` first.
set -euo pipefail

# The daemons get a network that has only loopback, and end with this script.
if [[ $$ != 1 ]]; then
  exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0"
fi
hostname localhost
ip link set lo up
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'tail -n 20 "$work"/*.log >&2' ERR
cd "$work"
chmod 755 .
mkdir state spool in

mungekey --create --keyfile munge.key
munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munge.pid" \
  --log-file "$work/munge.log" --seed-file "$work/munge.seed"

export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd

INPUTS=7
for ((k = 1; k <= INPUTS; k++)); do head -c $((k * 4096)) /dev/urandom >"in/$k.bin"; done
fft="node $root/dist/cli/main.js fft in/*.bin --dtype int16 --device cpu"
$fft -o expected >/dev/null

# check NAME SHARDS WRITTEN: the tasks wrote this many files between them, each once, and the folder is as expected.
check() {
  local shards written
  shards=$(cat "$1"-*.out | sort -u | grep -c '^Taking shard' || true)
  written=$(cat "$1"-*.out | grep -c '^Wrote' || true)
  if [[ $shards != "$2" || $written != "$3" ]] || ! diff -r expected "$1"; then
    echo "FAILED $1: $shards shards wrote $written files, and $2 and $3 were expected" >&2
    cat "$1"-*.out >&2
    exit 1
  fi
  echo "ok $1: $shards shards wrote $written files"
  rm "$1"-*.out
}

timeout 60 srun --quiet --ntasks 3 --output 'tasks-%t.out' $fft -o tasks
check tasks 3 $INPUTS
rm tasks/2.npy tasks/6.npy
timeout 60 srun --quiet --ntasks 2 --output 'tasks-%t.out' $fft -o tasks
check tasks 2 2

submit() { timeout 90 sbatch --quiet --wait "$@"; }
submit --array 1-7:2 --output 'array-%a.out' --wrap "$fft -o array"
check array 4 $INPUTS
submit --array 0-1 --ntasks 2 --output 'both-%a.out' --wrap "srun $fft -o both"
check both 4 $INPUTS
submit --ntasks 3 --output 'script-%j.out' --wrap "$fft -o script"
check script 0 $INPUTS
