#!/usr/bin/env bash
# Runs a study on a SLURM allocation. With Paratope's environment active, in a folder that the nodes share:
#
#     sbatch --job-name NAME --nodes 4 --cpus-per-task 32 --time 12:00:00 study.sbatch study.yaml [OPTIONS OF run]
#
# The workspace is on the first node's disk, and its backup is in $BACKUP. Before the time limit the study stops and the
# job requeues itself; then, or when it is submitted again, it resumes from the backup.
#SBATCH --job-name=paratope
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

BACKUP=${BACKUP:-$PWD/$SLURM_JOB_NAME-backup}
MOST_REQUEUES=${MOST_REQUEUES:-20}

# On a local disk of each node. Ray's sockets are in it, so its path must be short.
scratch=$(mktemp -d "${LOCAL_DISK:-/tmp}/paratope-XXXXXX")
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
export TMPDIR=$scratch

# The token lives only in the environment of this job's processes.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0

# Every port is a free one, since another job on the same node may run Ray too.
read -r host port < <(python -c 'import socket
print(socket.gethostbyname(socket.gethostname()), socket.create_server(("", 0)).getsockname()[1])')
[[ $host != 127.* ]] || host=$(hostname -I | cut -d " " -f 1)
options="--block --min-worker-port=0 --max-worker-port=0 --dashboard-agent-listen-port=0 --include-log-monitor=false"

# This is `ray start` without the dashboard, which would query cloud metadata addresses. A large node spares two CPUs
# for the driver.
python -m paratope.pipelines.execution.ray_hooks start --head --node-ip-address="$host" --port="$port" $options \
  --num-cpus=$((SLURM_CPUS_ON_NODE > 8 ? SLURM_CPUS_ON_NODE - 2 : SLURM_CPUS_ON_NODE)) \
  --temp-dir="$scratch" --ray-client-server-port=0 --no-monitor >/dev/null &
head=$!
until [ -e "$scratch/ray_current_cluster" ]; do kill -0 $head; sleep 1; done

others=$((SLURM_JOB_NUM_NODES - 1))
if ((others)); then
  srun --nodes=$others --ntasks=$others --exclude="$SLURMD_NODENAME" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    --kill-on-bad-exit=0 --wait=0 --export=ALL bash -ec "mkdir -m 700 '$scratch'; trap \"rm -rf '$scratch'\" EXIT
    ray start --address=$host:$port --num-cpus=$SLURM_CPUS_PER_TASK $options >/dev/null" &
fi

# A run never overwrites a backup that it has not restored, so it is safe to go on when this finds none.
paratope restore "$BACKUP" --workspace "$scratch/workspace" || echo "Nothing was restored."
# The workspace's own MLflow would end with the job; `paratope sync` makes it from the backup.
[ -n "${MLFLOW_TRACKING_URI:-}" ] || set -- "$@" --no-sync
paratope run "$@" --workspace "$scratch/workspace" --backup "$BACKUP" --address "$host:$port" &
driver=$!

is_out_of_time=false
trap 'is_out_of_time=true; kill $driver' USR1
trap : TERM  # from scancel or a preemption; the driver gets it too, and needs a moment for its last backup
while status=0; wait $driver || status=$?; kill -0 $driver 2>/dev/null; do :; done

if $is_out_of_time && ((status != 0 && ${SLURM_RESTART_COUNT:-0} < MOST_REQUEUES)); then
  echo "The time limit is near, so the job is requeued."
  scontrol requeue "$SLURM_JOB_ID"
fi
echo "For the results: paratope restore $BACKUP --workspace A_LOCAL_FOLDER"
exit $status
