#!/usr/bin/env bash
# Runs a circuit on CPU nodes, with a rank for each socket: sbatch examples/slurm/cpu.sbatch FILE.qasm [OPTIONS]
# The number of ranks must be a power of two. Add your site's account, partition and modules.
# Five minutes before its time is up, the run saves its progress, and the job requeues itself. Allow enough time there
# to write the state.
#SBATCH --job-name=quest
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=64
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:30:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PLACES=cores OMP_PROC_BIND=close

status=0
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=0 --wait=60 \
    quest run "$@" --device cpu --distribute on --checkpoint "quest-$SLURM_JOB_ID.checkpoint" --json \
    >"quest-$SLURM_JOB_ID.json" || status=$?

if ((status == 75)); then exec scontrol requeue "$SLURM_JOB_ID"; fi
exit $status
