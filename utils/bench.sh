#!/bin/sh
# Times the standard set: utils/bench.sh PATH/TO/quest QUBITS [options of quest bench]
set -eu
quest=${1:?the path of the quest command is needed}
qubits=${2:?the number of qubits is needed}
shift 2

"$quest" bench --qubits "$qubits" "$@"
"$quest" bench --qubits "$qubits" --single "$@"
"$quest" bench --qubits $((qubits / 2)) --noisy grid qaoa "$@"
"$quest" bench --qubits "$qubits" energy shots "$@"
