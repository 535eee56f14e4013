#!/usr/bin/env bash
# Runs a circuit on GPU nodes, with a rank for each GPU: sbatch examples/slurm/gpu.sbatch FILE.qasm [OPTIONS]
# The number of ranks must be a power of two. Add your site's account, partition and modules.
#SBATCH --job-name=quest
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail

# With Cray's MPICH, and a library linked to its GPU transport layer:
# export MPICH_GPU_SUPPORT_ENABLED=1

# Every rank must see all its node's GPUs to exchange with them directly. It picks its own.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --gpu-bind=none --kill-on-bad-exit \
    quest run "$@" --device gpu --distribute on --json >"quest-$SLURM_JOB_ID.json"
