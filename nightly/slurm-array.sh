#!/usr/bin/env bash
# One campaign as a Slurm array, and a job that merges its shards once they have all ended.
#
#     nightly/slurm-array.sh FOLDER SHARDS [ARGUMENTS OF tierdiff fuzz]...
#
# FOLDER has to be visible from every node. sbatch takes the partition, the account and the time
# limit from SBATCH_PARTITION, SBATCH_ACCOUNT and SBATCH_TIMELIMIT.
set -euo pipefail

if (($# < 2)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 FOLDER SHARDS [ARGUMENTS OF tierdiff fuzz]..." >&2
    exit 2
fi
folder=$(realpath -m -- "$1")
shards=$2
shift 2
tierdiff=$(command -v "${TIERDIFF:-tierdiff}") || {
    echo "$0: tierdiff is not on the PATH; set TIERDIFF" >&2
    exit 2
}
mkdir -p -- "$folder/logs" "$folder/shards"

# tierdiff takes its shard and its seed from Slurm. A task that is requeued goes on where it was.
array=$(
    sbatch --parsable --job-name=tierdiff --array="0-$((shards - 1))" --requeue \
        --cpus-per-task="${CPUS_PER_SHARD:-1}" --open-mode=append --output="$folder/logs/%a.log" \
        /dev/stdin "$tierdiff" "$folder" "$@" <<'TASK'
#!/bin/sh
tierdiff=$1 folder=$2
shift 2
exec "$tierdiff" fuzz --resume --out "$folder/shards/$SLURM_ARRAY_TASK_ID" \
    --jobs "$SLURM_CPUS_PER_TASK" "$@"
TASK
)

# On a federated cluster, the id comes with the cluster's name.
sbatch --job-name=tierdiff-report --dependency="afterany:${array%%;*}" \
    --output="$folder/logs/report.log" /dev/stdin "$tierdiff" "$folder" <<'TASK'
#!/bin/sh
exec "$1" report "$2"/shards/* --out "$2/report"
TASK
