# A program that is compiled by hand against the build tree, with the include paths of QuEST users' scripts. It may
# bring its own default for the threads per block.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

file(MAKE_DIRECTORY ${SCRATCH})
cmake_path(GET LIBRARY PARENT_PATH folder)
set(name QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK)
set(source ${CMAKE_CURRENT_LIST_DIR}/block_size.c)
set(compile ${CC} -Wall -Wextra -Wpedantic -I${SOURCE}/quest/include -I${SOURCE} -I${BUILD})
set(link -x none ${LIBRARY} -Wl,-rpath,${folder} -lm -o ${SCRATCH}/program)
set(run ${CMAKE_COMMAND} -E env --unset=${name} --unset=QUEST_TUNING_PROFILE)

expect(succeed "^$" ${compile} ${source} ${link})
expect(succeed "^[0-9a-z]+ compiled" ${run} ${SCRATCH}/program)

foreach(language IN ITEMS "-std=c11" "-xc++;-std=c++17")
    expect(succeed "^$" ${compile} -D${name}=192 ${language} ${source} ${link} -lstdc++)
    expect(succeed "^192 compiled, 192 compiled, then 192" ${run} ${SCRATCH}/program)
endforeach()
expect(succeed "^256 environment, 256 environment, then 256" ${run} ${name}=256 ${SCRATCH}/program)

expect(succeed "^$" ${compile} -D${name}=QUEST_AUTO ${source} ${link})
expect(succeed "^auto compiled, auto compiled" ${run} ${SCRATCH}/program)

foreach(value IN ITEMS 48 0 -32 2048)
    expect(fail "${name} must be" ${compile} -fsyntax-only -D${name}=${value} ${source})
endforeach()

expect(succeed "^$" ${compile} -D${name}=64 -c -x c ${SOURCE}/quest/include/quest.h -o ${SCRATCH}/other.o)
expect(succeed "^$" ${compile} -D${name}=192 ${source} ${SCRATCH}/other.o ${link})
expect(fail "files were compiled with different values of ${name}" ${run} ${SCRATCH}/program)
