# The shared library has a soname, and exports the functions that the public headers declare, and nothing else.
# None of its own code refers to those functions.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

expect(succeed "SONAME lib[^ ]+\\.so\\.[0-9]+ " ${OBJDUMP} -p ${LIBRARY})

execute_process(COMMAND ${NM} --dynamic --defined-only --demangle ${LIBRARY}
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
# A linker may list a local symbol, whose letter is in lower case. It is not exported.
string(REGEX MATCHALL "[0-9a-f]+ [A-Ziu] [^[(\n]+" exported "${listing}")
list(TRANSFORM exported REPLACE "^[0-9a-f]+ [A-Za-z] " "")

# A declaration starts a line, and reaches its semicolon without a body.
file(GLOB headers ${SOURCE}/quest/include/*.h)
execute_process(COMMAND ${CMAKE_COMMAND} -E cat ${headers} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[][]" "" text "${text}")
string(REPLACE ";" "@" text "${text}")
string(REGEX MATCHALL "\n[A-Za-z][^\n(@]* [A-Za-z_0-9]+\\([^@{]*@" declared "${text}")
list(FILTER declared EXCLUDE REGEX "^\n(typedef|static|inline) ")
list(TRANSFORM declared REPLACE "^[^(]* ([A-Za-z_0-9]+)\\(.*$" "\\1")
list(APPEND declared modeflag::USE_AUTO)
if(NOT SUBCOMM)
    list(REMOVE_ITEM declared initCustomMpiCommQuESTEnv)
endif()

function(require_all names among complaint)
    list(REMOVE_ITEM names ${among})
    list(REMOVE_DUPLICATES names)
    if(names)
        list(JOIN names ", " names)
        message(SEND_ERROR "${complaint}: ${names}")
    endif()
endfunction()
require_all("${exported}" "${declared}" "The library exports what no public header declares")
require_all("${declared}" "${exported}" "The public headers declare what the library does not export")

# OBJECTS names the list of the library's object files, which an installed library does not have.
if(NOT DEFINED OBJECTS)
    return()
endif()

# Every call of an exported function leaves a relocation, even within one object: see cmake/Library.cmake.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T [^\n]+" functions "${listing}")
list(TRANSFORM functions REPLACE "^ T " "")
list(JOIN functions "\n" patterns)
file(READ ${OBJECTS} objects)
list(FILTER objects INCLUDE REGEX "\\.o$")
execute_process(COMMAND ${OBJDUMP} -r ${objects} COMMAND grep -Fw -e "file format" -e "${patterns}"
    OUTPUT_VARIABLE relocations COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" relocations "${relocations}")
foreach(line IN LISTS relocations)
    if(line MATCHES "^(.+): +file format")
        set(object ${CMAKE_MATCH_1})
    elseif(line MATCHES " ([A-Za-z_0-9]+)([-+]0x[0-9a-f]+)?$" AND CMAKE_MATCH_1 IN_LIST functions)
        message(SEND_ERROR "${object} uses the public function ${CMAKE_MATCH_1}. Call a private one instead.")
    endif()
endforeach()
