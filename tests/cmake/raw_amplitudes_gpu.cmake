# A CUDA program that uses gpuAmps sees every gate, and one that does not has its gates fused.
#
# This needs no CTest, so it also runs on a machine to which a shared build was copied:
#
#     cmake -DLIBRARY=build/dev-cuda/libQuEST.so -P tests/cmake/raw_amplitudes_gpu.cmake
#
# NVCC names the CUDA compiler, if that is not on the PATH or in /usr/local/cuda.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

cmake_path(ABSOLUTE_PATH LIBRARY)
cmake_path(GET LIBRARY PARENT_PATH build)
set(source ${CMAKE_CURRENT_LIST_DIR}/../..)

execute_process(COMMAND ${build}/quest env --json OUTPUT_VARIABLE report COMMAND_ERROR_IS_FATAL ANY)
string(JSON device GET "${report}" deployment device)
if(NOT device STREQUAL "gpu")
    if(DEFINED ENV{QUEST_TESTS_REQUIRE_GPU} AND NOT "$ENV{QUEST_TESTS_REQUIRE_GPU}" STREQUAL "0")
        message(FATAL_ERROR "QUEST_TESTS_REQUIRE_GPU is set, but this build finds no GPU.")
    endif()
    # CTest looks for these words.
    message("Skipped: there is no GPU.")
    return()
endif()

find_program(NVCC nvcc PATHS /usr/local/cuda/bin REQUIRED)
set(scratch ${build}/tests/cmake/raw_amplitudes_gpu)
file(MAKE_DIRECTORY ${scratch})
foreach(case IN ITEMS "NAMED;eager" "UNNAMED;fused")
    list(POP_FRONT case macro expected)
    expect(succeed "" ${NVCC} -std=c++17 -D${macro} -I${source}/quest/include -I${source} -I${build}/generated
        ${CMAKE_CURRENT_LIST_DIR}/raw/kernel.cu -Xlinker ${LIBRARY},-rpath,${build} -o ${scratch}/${macro})
    expect(succeed "before: ${expected}" ${scratch}/${macro} gpu)
endforeach()
