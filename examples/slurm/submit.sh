#!/usr/bin/env bash
# Tunes in a Slurm job array, and then merges the shards into STORE. Prints the merging job's number.
# Options for sbatch go in its environment, such as SBATCH_PARTITION and SBATCH_GPUS.
set -euo pipefail

if (($# < 3)) || [[ ! "$1" =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: submit.sh SHARDS STORE ARGUMENT...   (the arguments go to coexec-tune run)" >&2
  exit 1
fi
count=$1
store=$(realpath -m -- "$2")
shift 2
tune=$(command -v "${COEXEC_TUNE:-coexec-tune}") || { echo "submit.sh: coexec-tune is not in PATH" >&2 && exit 1; }
# A store for each shard spares the file system's locks, and lets a second submission resume.
shards=$store.shards
mkdir -p "$shards"

array=$(sbatch --parsable --job-name=coexec-tune --array="0-$((count - 1))" --output="coexec-tune-%A-%a.log" \
  /dev/stdin "$tune" "$shards" "$count" "$@" <<'END'
#!/usr/bin/env bash
exec "$1" run --store "$2/$SLURM_ARRAY_TASK_ID.db" --shard "$SLURM_ARRAY_TASK_ID/$3" \
  --name "slurm-$SLURM_ARRAY_JOB_ID" "${@:4}"
END
)
# Merging needs no GPU.
unset "${!SBATCH_GPU@}" SBATCH_GRES SBATCH_CPUS_PER_GPU SBATCH_MEM_PER_GPU SBATCH_TRES_PER_TASK
# After any ending, so that a failed shard costs no other shard's results.
sbatch --parsable --job-name=coexec-merge --dependency="afterany:${array%%;*}" --output="coexec-merge-%j.log" \
  /dev/stdin "$tune" "$shards" "$store" <<'END'
#!/usr/bin/env bash
exec "$1" load --store "$3" "$2"/*.db
END
