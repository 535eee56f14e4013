# Configures the project afresh with options that must be refused, and with ones that must reach config.h.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

function(configure outcome pattern)
    file(REMOVE ${SCRATCH}/CMakeCache.txt)
    expect(${outcome} "${pattern}" ${CMAKE_COMMAND} -S ${SOURCE} -B ${SCRATCH} -G ${GENERATOR}
        -DCMAKE_C_COMPILER=${CC} -DCMAKE_CXX_COMPILER=${CXX} -DQUEST_BUILD_COMMAND=OFF ${ARGN})
endfunction()

configure(fail "is '48', but must be auto or a multiple of 32 from 32 to 1024. The nearest valid values are 32 and 64"
    -DQUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK=48)
configure(fail "QUEST_FLOAT_PRECISION is '3', but must be 1" -DQUEST_FLOAT_PRECISION=3)
configure(fail "GPUs have no long double" -DQUEST_FLOAT_PRECISION=4 -DQUEST_ENABLE_CUDA=ON)
configure(fail "GPUs have no long double" -DQUEST_FLOAT_PRECISION=4 -DQUEST_ENABLE_HIP=ON)
configure(fail "A build has one kind of GPU" -DENABLE_HIP=ON -DQUEST_ENABLE_CUDA=ON)
configure(fail "is '96', but must be auto or a multiple of 64 from 64 to 1024. The nearest valid values are 64 and 128"
    -DQUEST_ENABLE_HIP=ON -DQUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK=96)
configure(fail "QUEST_ENABLE_SUBCOMM needs MPI" -DENABLE_DISTRIBUTION=OFF -DQUEST_ENABLE_SUBCOMM=ON)
configure(fail "set USER_OUTPUT_EXE_NAME" -DQUEST_ENABLE_CUDA=OFF -DUSER_SOURCE_NAMES=main.c)

configure(succeed "QUEST_ENABLE_CUQUANTUM is not needed"
    -DFLOAT_PRECISION=1 -DENABLE_CUDA=OFF -DENABLE_MULTITHREADING=OFF -DENABLE_CUQUANTUM=ON -DVERBOSE_LIB_NAME=ON
    -DQUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK=0256 -DQUEST_GPU_THREADS_PER_BLOCK_SWAP_BITS=512
    -DQUEST_TUNING_PROFILE=${SOURCE}/tests/fixtures/tuning_v1.json)
expect(succeed "_TENSOR_PASS\", [^\"]* 256, .*_SWAP_BITS\", [^\"]* 512, "
    ${CMAKE_COMMAND} -E cat ${SCRATCH}/generated/core/runtime/setting_rows.inc)
expect(succeed "^'.x7b','.x0a',.*'.x7d','.x0a', $" ${CMAKE_COMMAND} -E cat ${SCRATCH}/generated/tuning/compiled_profile.inc)
foreach(definition IN ITEMS "QUEST_FLOAT_PRECISION 1" "QUEST_COMPILE_OMP 0" "COMPILE_OPENMP QUEST_COMPILE_OMP"
        "QUEST_COMPILE_CUQUANTUM 0" "QUEST_UNSPECIFIED_DEFAULT_NUM_GPU_THREADS_PER_BLOCK 256")
    expect(succeed "#define ${definition} " ${CMAKE_COMMAND} -E cat ${SCRATCH}/quest_config.h)
endforeach()
expect(succeed "QuEST-fp1Targets" ${CMAKE_COMMAND} -E cat ${SCRATCH}/package/QuEST-fp1Config.cmake)
expect(succeed "CMAKE_BUILD_TYPE:STRING=Release" ${CMAKE_COMMAND} -N -L ${SCRATCH})
expect(fail "Set the CMake option instead" ${CC} -E -DQUEST_FLOAT_PRECISION=1 ${SCRATCH}/quest_config.h)
