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
clean_up() {
  set +e
  # The other nodes go first. Ending srun itself would not let them tidy up.
  [ -z "${step:-}" ] || { scancel --signal=TERM "$SLURM_JOB_ID.0"; wait "$step"; } 2>/dev/null
  [ -z "${head:-}" ] || { kill "$head"; wait "$head"; } 2>/dev/null
  rm -rf "$scratch"
}
trap clean_up EXIT
export TMPDIR=$scratch

# The token lives only in the environment of this job's processes.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_UV_RUN_RUNTIME_ENV=0

# A large first node spares two CPUs for the driver.
cpus=$((SLURM_CPUS_ON_NODE > 8 ? SLURM_CPUS_ON_NODE - 2 : SLURM_CPUS_ON_NODE))
host=$(hostname -i | tr " " "\n" | grep -m 1 -Ev "^127\.|:" || hostname -I | cut -d " " -f 1)
python -m paratope.pipelines.execution.head "$host" $cpus "$scratch" &
head=$!
until [ -s "$scratch/address" ]; do kill -0 $head; sleep 1; done
address=$(<"$scratch/address")

join_ray() {  # on free ports, since another job on the same node may run Ray too
  install -d -m 700 "$TMPDIR"
  tries=3  # Ray gives up when its imports are slow, as the first from a network file system can be
  trap tries=0 TERM
  while ((tries-- > 0)); do
    ray start --block --address="$1" --num-cpus="$SLURM_CPUS_PER_TASK" --include-log-monitor=false \
      --min-worker-port=0 --max-worker-port=0 --dashboard-agent-listen-port=0 >/dev/null
  done
  rm -rf "$TMPDIR"
}
export -f join_ray
others=$((SLURM_JOB_NUM_NODES - 1))
if ((others)); then
  srun --nodes=$others --ntasks=$others --exclude="$SLURMD_NODENAME" --export=ALL \
    --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=0 --wait=0 bash -c "join_ray $address" &
  step=$!
fi

# A run never overwrites a backup that it has not restored, so it is safe to go on when this finds none.
paratope restore "$BACKUP" --workspace "$scratch/workspace" || echo "Nothing was restored."
# The workspace's own MLflow would end with the job; `paratope sync` makes it from the backup.
[ -n "${MLFLOW_TRACKING_URI:-}" ] || set -- "$@" --no-sync
paratope run "$@" --workspace "$scratch/workspace" --backup "$BACKUP" --address "$address" &
driver=$!

is_out_of_time=false
trap 'is_out_of_time=true; kill $driver' USR1
trap : TERM  # from scancel or a preemption; the driver gets it too, and needs a moment for its last backup
while status=0; wait $driver || status=$?; kill -0 $driver 2>/dev/null; do :; done

trap - EXIT
clean_up
if $is_out_of_time && ((status != 0 && ${SLURM_RESTART_COUNT:-0} < MOST_REQUEUES)); then
  echo "The time limit is near, so the job is requeued."
  scontrol requeue "$SLURM_JOB_ID"
else
  echo "For the results: paratope restore $BACKUP --workspace A_LOCAL_FOLDER"
fi
exit $status
