#!/usr/bin/env bash
# Runs a circuit on GPU nodes, with a rank for each GPU: sbatch examples/slurm/gpu.sbatch FILE.qasm [OPTIONS]
# The number of ranks must be a power of two. Add your site's account, partition and modules.
# Five minutes before its time is up, the run saves its progress, and the job requeues itself. Allow enough time there
# to write the state.
#SBATCH --job-name=quest
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --exclusive
#SBATCH --time=00:30:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# With Cray's MPICH, and a library linked to its GPU transport layer:
# export MPICH_GPU_SUPPORT_ENABLED=1

# Every rank must see all its node's GPUs to exchange with them directly. It picks its own.
status=0
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --gpu-bind=none --kill-on-bad-exit=0 --wait=60 \
    quest run "$@" --device gpu --distribute on --checkpoint "quest-$SLURM_JOB_ID.checkpoint" --json \
    >"quest-$SLURM_JOB_ID.json" || status=$?

if ((status == 75)); then exec scontrol requeue "$SLURM_JOB_ID"; fi
exit $status
