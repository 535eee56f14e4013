# quest_bench_readout runs both of its tasks, on a normalised and dense state.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

file(WRITE ${SCRATCH}/constant.txt "2.55 IIII\n")
expect(succeed "energy 4 .* 2\\.5[45][0-9]* $" ${BENCH} energy --qubits 4 --file ${SCRATCH}/constant.txt)
expect(succeed "energy 8 " ${BENCH} energy --qubits 8 --terms 100 --single)
expect(succeed "shots 4 .* 16 $" ${BENCH} shots --qubits 4 --shots 100000)
expect(fail "subcommand is required" ${BENCH} --qubits 4)
