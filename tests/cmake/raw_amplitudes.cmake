# Programs that use cpuAmps see every gate, and the others have their gates fused.
#
# COMPILERS lists C compilers. LAUNCH starts MPI ranks, and may be empty.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

file(MAKE_DIRECTORY ${SCRATCH})
set(raw ${CMAKE_CURRENT_LIST_DIR}/raw)
set(program ${SCRATCH}/program)
set(plugin ${SCRATCH}/plugin.so)
cmake_path(GET LIBRARY PARENT_PATH folder)
set(includes -I${SOURCE}/quest/include -I${SOURCE} -I${GENERATED})
separate_arguments(launch UNIX_COMMAND "${LAUNCH}")
string(REPLACE "," ";" compilers "${COMPILERS}")

function(build compiler output)
    expect(succeed "^$" ${compiler} -Wall -Wextra -Wpedantic ${includes} ${ARGN} -x none ${LIBRARY} -Wl,-rpath,${folder}
        -lm -ldl -o ${output})
endfunction()

foreach(compiler IN LISTS compilers)
    foreach(flags IN ITEMS "-std=c11;-O0" "-std=c11;-O2;-ffunction-sections;-Wl,--gc-sections" "-xc++;-std=c++17;-O2")
        build(${compiler} ${program} ${flags} ${raw}/named.c -lstdc++)
        expect(succeed "before: fused later: fused" ${program})
    endforeach()
    expect(succeed "before: eager later: eager" ${CMAKE_COMMAND} -E env QUEST_EXECUTION=eager ${program})
    expect(fail "the first read sees" ${CMAKE_COMMAND} -E env QUEST_EXECUTION=deferred ${program})
    if(launch)
        expect(succeed "before: eager" ${launch} 2 ${program} ranks)
    endif()

    build(${compiler} ${program} -DQUEST_PLAIN_AMPS ${raw}/named.c)
    expect(succeed "before: eager later: eager" ${program})

    build(${compiler} ${plugin} -O2 -shared -fPIC ${raw}/plugin.c)
    build(${compiler} ${program} -O2 ${raw}/unnamed.c)
    expect(succeed "before: fused" ${program} cpu ${plugin})
    if(launch)
        expect(succeed "before: fused" ${launch} 2 ${program} ranks ${plugin})
    endif()
endforeach()

list(GET compilers 0 compiler)
build(${compiler} ${program} -O2 -flto ${raw}/named.c)
expect(succeed "before: fused" ${program})
if(launch)
    expect(succeed "before: eager" ${launch} 2 ${program} ranks)
endif()

build(${compiler} ${program} "-DREAL=${REAL}" ${raw}/foreign.c)
expect(succeed "amplitude 1" ${program})
