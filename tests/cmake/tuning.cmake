# quest tune writes a tuning profile that the variable and the CMake option both accept, and quest bench sweeps settings.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

# A refusal is fatal, so the option is tried by a second run of this script.
if(DEFINED QUEST_TUNING_PROFILE)
    include(${SOURCE}/cmake/Settings.cmake)
    include(${SOURCE}/cmake/TuningProfile.cmake)
    quest_check_profile(${QUEST_TUNING_PROFILE})
    message("It is accepted.")
    return()
endif()

function(expect_option outcome pattern path)
    expect(${outcome} "${pattern}"
        ${CMAKE_COMMAND} -DSOURCE=${SOURCE} -DQUEST_TUNING_PROFILE=${path} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH})
set(profile ${SCRATCH}/profile.json)
set(tune ${QUEST} tune --device cpu --seconds 0.3 --output ${profile})
set(with_profile ${CMAKE_COMMAND} -E env QUEST_TUNING_PROFILE=${profile})

expect(succeed "before_ms after_ms speed-up changes 16 .* Wrote " ${with_profile} ${tune})
expect(succeed "\"qubits\": 2, \"candidates\": " ${tune} ${SOURCE}/examples/circuits/bell.qasm --single --json)
expect(succeed "QUEST_CPU_TILE_QUBITS was left at 7" ${CMAKE_COMMAND} -E env QUEST_CPU_TILE_QUBITS=7 ${tune} --qubits 8)
expect(succeed "cpu, [a-z]+, 16 qubits.*cpu, single, 2 qubits.*cpu, [a-z]+, 8 qubits" ${with_profile} ${QUEST} env)
expect(succeed "\"simdTarget\": \"[A-Za-z].*\"gpuPlatform\": .*TILE_QUBITS\": { \"value\": \"[a-z0-9]+\", \"source\": \"profile\""
    ${with_profile} ${QUEST} env --json)
expect_option(succeed "It is accepted" ${profile})

expect(fail "--seconds: expected a positive number" ${QUEST} tune --seconds 0)
expect(fail "Cannot write" ${QUEST} tune --output ${SCRATCH}/absent/profile.json)
expect(fail "has 20 qubits, but" ${tune} ${SOURCE}/examples/circuits/ghz.qasm --qubits 5)
file(GLOB left RELATIVE ${SCRATCH} ${SCRATCH}/*)
if(NOT left STREQUAL "profile.json")
    message(SEND_ERROR "quest tune left these files: ${left}")
endif()

set(fixture ${SOURCE}/tests/fixtures/tuning_v1.json)
expect_option(succeed "It is accepted" ${fixture})
expect_option(fail "there is no such file" ${SCRATCH}/absent.json)
file(READ ${fixture} text)
foreach(fault IN ITEMS "512;48;SWAP_BITS is '48', but must be" "STAGES;STAGE;no setting named 'QUEST_GPU_STAGE'"
        "\"version\": 1;\"version\": 2;of version 1" "CPU_TILE;GPU_TILE;cannot depend on the size" "0.25,;0.25;Line 10")
    list(POP_FRONT fault from to cause)
    string(REPLACE "${from}" "${to}" damaged "${text}")
    file(WRITE ${profile} "${damaged}")
    expect_option(fail "${cause}" ${profile})
endforeach()

# Twelve Hadamards take three passes with tiles of four qubits, one with tiles of twelve, and twelve when eager.
file(WRITE ${SCRATCH}/h.qasm "qreg q[12];\nfor int i in [0:11] { U(pi/2, 0, pi) q[i]; }\n")
set(bench ${QUEST} bench --device cpu --runs 1 ${SCRATCH}/h.qasm)
set(times "[0-9.]+ [0-9.]+ [0-9.]+")
expect(succeed "cpu deferred 4 ${times} 3 .* cpu deferred 12 ${times} 1 .* cpu eager 4 ${times} 12 .* cpu eager 12 ${times} 12 "
    ${bench} --sweep execution=Deferred,eager --sweep cpu_tile_qubits=4,12)
expect(succeed "overBest [^ ]*\"auto\",[^ ]* [^ ]*\"64\",[^ ]* ([^ ]*\"96\",[^ ]* )?[^ ]*\"128\",[^ ]* $"
    ${bench} --sweep default_num_gpu_threads_per_block=auto,64..128 --csv)
expect(fail "is '23', but must be" ${bench} --sweep cpu_tile_qubits=4..23)
expect(fail "a range must rise" ${bench} --sweep queue_bytes=1K..1G)
expect(fail "has a blank value" ${bench} --sweep cpu_tile_qubits=4,)
expect(fail "twice" ${bench} --sweep execution=eager --sweep QUEST_EXECUTION=auto)
expect(fail "Did you mean QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK" ${bench} --sweep threads_per_block=64)
