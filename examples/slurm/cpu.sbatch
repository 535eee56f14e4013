#!/usr/bin/env bash
# Runs a circuit on CPU nodes, with a rank for each socket: sbatch examples/slurm/cpu.sbatch FILE.qasm [OPTIONS]
# The number of ranks must be a power of two. Add your site's account, partition and modules.
#SBATCH --job-name=quest
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=64
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:30:00
set -euo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PLACES=cores OMP_PROC_BIND=close

srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit \
    quest run "$@" --device cpu --distribute on --json >"quest-$SLURM_JOB_ID.json"
