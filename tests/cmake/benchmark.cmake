# quest_bench gives the amplitudes that QuEST 4.3 does, and obeys or refuses settings.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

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
expect(fail "neither a workload nor a readable file" ${BENCH} fourier)
file(WRITE ${SCRATCH}/bad.qasm "qreg q[2];\nrx(pi/2) q[0];\n")
expect(fail "bad.qasm:2: 'rx' takes 1 plain number" ${BENCH} ${SCRATCH}/bad.qasm)

set(variable QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK)
expect(succeed "qft 4 12 " ${CMAKE_COMMAND} -E env "${variable}= 256 " ${BENCH} --qubits 4 qft)
expect(fail "${variable} is '48', but .* 32 and 64" ${CMAKE_COMMAND} -E env ${variable}=48 ${BENCH} --qubits 4 qft)
