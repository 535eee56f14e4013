# quest bench gives the amplitudes that QuEST 4.3 does, and obeys or refuses settings.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)
set(BENCH ${QUEST} bench)

# At 14 qubits with seed 1: the workload, then its probe amplitude.
set(references
    "qft 2.9045949080e-03 3.2338133457e-03"
    "grid -2.4141133566e-03 -5.6328904088e-04"
    "volume -1.2827404300e-02 5.8988635483e-03"
    "qaoa -6.3733064192e-04 -2.7585169001e-03"
    "heisenberg 1.0932911627e-03 2.8524178495e-03"
    "ansatz -5.7108432797e-03 3.9317100074e-04"
    "adder 1.7153228510e-03 -2.5751685614e-03")

function(expect_probe reference digits)
    string(REPEAT "[0-9]" ${digits} kept)
    string(REGEX MATCH " .*" amplitude "${reference} ")
    string(REGEX REPLACE "(\\.${kept})[0-9]*" "\\1[0-9]*" pattern "${amplitude}")
    expect(succeed "${pattern}" ${BENCH} --qubits 14 --runs 1 ${ARGN})
endfunction()

set(digits 7)
if(PRECISION EQUAL 1)
    set(digits 2)
endif()
foreach(reference IN LISTS references)
    string(REGEX MATCH "^[a-z]+" name "${reference}")
    expect_probe("${reference}" ${digits} --set execution=eager ${name})
    expect_probe("${reference}" 2 --single ${name})

    file(MAKE_DIRECTORY ${SCRATCH})
    execute_process(COMMAND ${BENCH} --qubits 14 --qasm ${name} OUTPUT_FILE ${SCRATCH}/${name}.qasm)
    expect_probe("${reference}" ${digits} --set execution=deferred ${SCRATCH}/${name}.qasm)
endforeach()

expect(succeed "qaoa 5 60 " ${BENCH} --qubits 5 --noisy qaoa)
expect(fail "must be auto, deferred or eager" ${BENCH} --qubits 4 --set execution=lazy)
expect(fail "neither a file nor one of qft, grid" ${BENCH} fourier)
expect(fail "--noisy is for the built-in" ${BENCH} --noisy ${SCRATCH}/qft.qasm)
expect(fail "--runs: Value 0 not in range" ${BENCH} --runs 0)

file(WRITE ${SCRATCH}/constant.txt "2.55 IIII\n")
expect(succeed "energy 4 .* 2\\.5[45][0-9]*e.00 " ${BENCH} energy --qubits 4 --observable ${SCRATCH}/constant.txt)
expect(succeed "energy 8 " ${BENCH} energy --qubits 8 --terms 100 --single)
expect(succeed "shots 4 .* 1\\.60*e.01 " ${BENCH} shots --qubits 4 --shots 100000)

# Twelve Hadamards take twelve memory passes when eager, and one when deferred.
file(WRITE "${SCRATCH}/=h.qasm" "qreg q[12];\nfor int i in [0:11] { U(pi/2, 0, pi) q[i]; }\n")
math(EXPR pass_bytes "2 * 8 * ${PRECISION} << 12")
math(EXPR eager_bytes "12 * ${pass_bytes}")
set(hadamards ${CMAKE_COMMAND} -E chdir ${SCRATCH} ${BENCH} --device cpu --set cpu_tile_qubits=12 =h.qasm)
expect(succeed "\"kernels\": 1, \"bytesMoved\": ${pass_bytes}," ${hadamards} --json)
expect(succeed "\"'=h.qasm\",12,12,\"cpu\",[^,]+,[^,]+,12,${eager_bytes}," ${hadamards} --csv --set execution=eager)
expect(succeed "delayed on purpose.* =h.qasm 12 cpu 0 12 1 .* =h.qasm 12 cpu 100 12 1 " ${hadamards} --latency-sweep)

set(variable QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK)
expect(succeed "qft 4 12 " ${CMAKE_COMMAND} -E env "${variable}= 256 " ${BENCH} --qubits 4 qft)
expect(fail "${variable} is '48', but .* nearest valid .* 64" ${CMAKE_COMMAND} -E env ${variable}=48 ${BENCH} --qubits 4 qft)
