# A shared HIP build in BUILD holds kernels for ARCHITECTURE, knows its platform, and runs with or without a GPU.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

file(STRINGS ${BUILD}/libQuEST.so names REGEX "amdhsa--${ARCHITECTURE}|Pass.*\\.kd$")
if(NOT names MATCHES "amdhsa--${ARCHITECTURE}" OR NOT names MATCHES "registerPass" OR names MATCHES "tensorPass")
    message(FATAL_ERROR "The library should hold the portable kernels for ${ARCHITECTURE}, but has: ${names}")
endif()

foreach(macro IN ITEMS QUEST_COMPILE_HIP QUEST_COMPILE_CUDA)
    expect(succeed "#define ${macro} 1" ${CMAKE_COMMAND} -E cat ${BUILD}/generated/quest/include/config.h)
endforeach()

expect(succeed "" ${BUILD}/min_example)
expect(succeed "isHipCompiled[. ]+1 .*gpuPlatform[. ]+HIP" ${BUILD}/quest env)
expect(succeed "\"cuda\": false, \"hip\": true" ${BUILD}/quest env --json)

set(variable QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK)
expect(succeed "192" ${CMAKE_COMMAND} -E env ${variable}=192 ${BUILD}/quest env)
expect(fail "is '96', but .* multiple of 64 .* 64 and 128" ${CMAKE_COMMAND} -E env ${variable}=96 ${BUILD}/quest env)
