#!/usr/bin/env bash
# Tunes in a Slurm job array, and then merges the shards into STORE. Prints the merging job's number.
#
#   submit.sh --partition=gpu --gpus=1 --cpus-per-task=8 --merge=--partition=cpu 8 results.db hip-kernels
#
# The leading options are sbatch's, each in one word. They are for the shards, and those after --merge= for the merging
# job. Variables such as SBATCH_ACCOUNT are for both, but for those that ask for GPUs or a whole node.
set -euo pipefail

shard_options=() merge_options=()
while [[ "${1:-}" == -* ]]; do
  if [[ "$1" == --merge=* ]]; then merge_options+=("${1#--merge=}"); else shard_options+=("$1"); fi
  shift
done
if (($# < 3)) || [[ ! "$1" =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: submit.sh [--SBATCH-OPTION=VALUE]... [--merge=--SBATCH-OPTION=VALUE]... SHARDS STORE ARGUMENT..." >&2
  echo "The arguments go to coexec-tune run." >&2
  exit 1
fi
count=$1
store=$(realpath -m -- "$2")
shift 2
tune=$(command -v "${COEXEC_TUNE:-coexec-tune}") || { echo "submit.sh: coexec-tune is not in PATH" >&2 && exit 1; }

submit_merge() (
  unset "${!SBATCH_GPU@}" "${!SBATCH_GRES@}" "${!SBATCH_TRES@}" SBATCH_CPUS_PER_GPU SBATCH_MEM_PER_GPU SBATCH_EXCLUSIVE
  sbatch --parsable --job-name=coexec-merge --output="coexec-merge-%j.log" "${merge_options[@]}" "$@"
)
# A partition may refuse a job without a GPU, and that has to show before any shard is in the queue.
if ! refusal=$(submit_merge --test-only --wrap=true 2>&1); then
  echo "$refusal" >&2
  echo "submit.sh: Slurm would refuse the merging job; give it options such as --merge=--partition=NAME" >&2
  exit 1
fi

# A store for each shard spares the file system's locks, and lets a second submission resume.
shards=$store.shards
mkdir -p "$shards"

array=$(sbatch --parsable --job-name=coexec-tune --array="0-$((count - 1))" --output="coexec-tune-%A-%a.log" \
  "${shard_options[@]}" /dev/stdin "$tune" "$shards" "$count" "$@" <<'END'
#!/usr/bin/env bash
exec "$1" run --store "$2/$SLURM_ARRAY_TASK_ID.db" --shard "$SLURM_ARRAY_TASK_ID/$3" \
  --name "slurm-$SLURM_ARRAY_JOB_ID" "${@:4}"
END
)
# After any ending, so that a failed shard costs no other shard's results.
submit_merge --dependency="afterany:${array%%;*}" /dev/stdin "$tune" "$shards" "$store" <<'END'
#!/usr/bin/env bash
exec "$1" load --store "$3" "$2"/*.db
END
