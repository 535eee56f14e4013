# Every function that the shared library exports, C++ overloads included, is called by the code of some test.
cmake_minimum_required(VERSION 3.21)

function(list_symbols result kind)
    execute_process(COMMAND ${NM} --portability ${ARGN} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[A-Za-z0-9_]+ ${kind} " symbols "${listing}")
    list(TRANSFORM symbols REPLACE " .*" "")
    set(${result} ${symbols} PARENT_SCOPE)
endfunction()

file(STRINGS ${OBJECT_LIST} objects REGEX "\\.o$")
list_symbols(called U --undefined-only ${objects})
list_symbols(untested T --dynamic --defined-only ${LIBRARY})
if(NOT "initQuESTEnv" IN_LIST untested)
    message(FATAL_ERROR "No exported functions were found in ${LIBRARY}.")
endif()

# The headers call these hooks, in the programs of raw_amplitudes.cmake and by_hand.cmake.
list(FILTER untested EXCLUDE REGEX "^quest")
list(REMOVE_ITEM untested ${called})
if(untested)
    list(JOIN untested "\n  " names)
    message(FATAL_ERROR "No test calls:\n  ${names}")
endif()
