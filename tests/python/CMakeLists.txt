# pytest, on the package in the build folder.

set(pytest Python::Interpreter -m pytest -q -p no:cacheprovider)
add_test(NAME python COMMAND ${pytest} -m "not gpu" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME python.gpu COMMAND ${pytest} -m gpu WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# This matches pytest's summary only if no test passed or failed, and none had an error.
set_property(TEST python.gpu PROPERTY SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped, [0-9]+ deselected(, [0-9]+ warnings?)? in ")
set_property(TEST python python.gpu PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(QUEST_ENABLE_MPI)
    set_property(TEST python python.gpu APPEND PROPERTY ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()
add_dependencies(tests quest_python)
