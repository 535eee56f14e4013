# The shared library exports the functions that the public headers name, and nothing else.
cmake_minimum_required(VERSION 3.21)

file(GLOB headers ${SOURCE}/quest/include/*.h)
execute_process(COMMAND ${CMAKE_COMMAND} -E cat ${headers} OUTPUT_VARIABLE declarations COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${NM} --dynamic --defined-only --demangle ${LIBRARY}
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9a-f]+ [A-Za-z] [^[(\n]+" symbols "${listing}")
list(TRANSFORM symbols REPLACE "^[0-9a-f]+ [A-Za-z] (modeflag::)?" "")
list(REMOVE_DUPLICATES symbols)

if(NOT "initQuESTEnv" IN_LIST symbols)
    message(SEND_ERROR "The library does not export initQuESTEnv.")
endif()
foreach(symbol IN LISTS symbols)
    string(FIND "${declarations}" " ${symbol}" position)
    if(position EQUAL -1)
        message(SEND_ERROR "The library exports ${symbol}, which no public header declares.")
    endif()
endforeach()
