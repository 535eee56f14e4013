# Two ranks under a Kokkos tool, the profile and simulated latency.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/expect.cmake)
separate_arguments(LAUNCH)
set(env ${CMAKE_COMMAND} -E env)
set(kernels ${LAUNCH} 2 ${QUEST} kernels --device cpu)

set(verdict "fences=[1-9][0-9]* frees=[0-9]+ leaks=0")
expect(succeed "${verdict}.*${verdict}" ${env} KOKKOS_TOOLS_LIBS=${STRICT_TOOL} ${kernels})
expect(succeed "fences=0 .*fences=0 " ${env} KOKKOS_TOOLS_LIBS=${STRICT_TOOL} KOKKOS_TOOLS_ARGS=nofence ${kernels})

expect(succeed "on each of 2 ranks.* min ms max ms .*quest::meetRanks message"
    ${env} QUEST_PROFILE=1 QUEST_SIMULATED_LAUNCH_LATENCY_US=5 ${kernels})
string(REGEX MATCHALL "QuEST profile|delayed on purpose" notices "${output}")
if(NOT notices STREQUAL "delayed on purpose;QuEST profile")
    message(SEND_ERROR "Two ranks should warn once and report once, but printed: ${notices}")
endif()
