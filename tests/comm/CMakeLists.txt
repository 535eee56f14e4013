# The tests that need several ranks.
if(NOT QUEST_ENABLE_MPI)
    return()
endif()

set(QUEST_TESTS_RANKS 2 4 8 CACHE STRING "The numbers of ranks that the distributed tests run on")
mark_as_advanced(QUEST_TESTS_RANKS)

function(add_job name)
    add_test(NAME ranks.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(ranks.${name} PROPERTIES ENVIRONMENT "${launch_variables}" TIMEOUT 900 RUN_SERIAL ON)
endfunction()

foreach(count IN LISTS QUEST_TESTS_RANKS)
    add_job(api.${count} ${launch} ${count} $<TARGET_FILE:test_api> [ranks] --abort)
    add_job(comm.${count} ${launch} ${count} $<TARGET_FILE:test_comm> [ranks] --abort)
    add_job(circuit.${count} ${launch} ${count} $<TARGET_FILE:test_circuit> [ranks] --abort)
endforeach()
add_job(memory ${launch} 2 $<TARGET_FILE:test_comm> [memory])
list(JOIN launch " " launch)
add_job(jobs ${CMAKE_COMMAND} -DLAUNCH=${launch} -DPROGRAMS=$<TARGET_FILE:test_comm> -DQUEST=$<TARGET_FILE:quest>
    -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/jobs.cmake)
add_job(resume ${CMAKE_COMMAND} -DLAUNCH=${launch} -DQUEST=$<TARGET_FILE:quest> -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/resume.cmake)
add_job(observers ${CMAKE_COMMAND} -DLAUNCH=${launch} -DQUEST=$<TARGET_FILE:quest>
    -DSTRICT_TOOL=$<TARGET_FILE:strict_tool> -P ${CMAKE_CURRENT_SOURCE_DIR}/observers.cmake)
