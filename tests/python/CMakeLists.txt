# pytest, on the package in the build folder.

add_test(NAME python COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_property(TEST python PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(QUEST_ENABLE_MPI)
    set_property(TEST python APPEND PROPERTY ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()
add_dependencies(tests quest_python)
