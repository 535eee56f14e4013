# Each folder is a Catch2 program, test_FOLDER, that can reach the library's internals.

set(QUEST_TESTS_SOURCE_DIR ${PROJECT_SOURCE_DIR} CACHE STRING
    "Where the tests look for the repository's data files; '.' lets them run in any copy of it")
mark_as_advanced(QUEST_TESTS_SOURCE_DIR)

add_custom_target(tests)

add_library(quest_internals STATIC EXCLUDE_FROM_ALL ${quest_objects})
set_target_properties(quest_internals PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(quest_internals INTERFACE quest_internal_headers)

add_library(quest_test_libraries INTERFACE)
target_include_directories(quest_test_libraries INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quest_test_libraries INTERFACE quest_internals Catch2::Catch2 nlohmann_json::nlohmann_json)

set(shared_code "")
foreach(folder IN ITEMS main support)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(sources)
        add_library(quest_test_${folder} STATIC ${sources})
        target_link_libraries(quest_test_${folder} PUBLIC quest_test_libraries)
        quest_enable_warnings(quest_test_${folder})
        list(APPEND shared_code quest_test_${folder})
    elseif(folder STREQUAL "main")
        list(APPEND shared_code Catch2::Catch2WithMain)
    endif()
endforeach()

file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders main support fuzz cmake)
# The cases that need a GPU are a test of their own, FOLDER.gpu, so that CTest can report them as skipped.
set(folders_with_gpu_cases api core gpu)
foreach(folder IN LISTS folders)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.c)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE ${shared_code} quest_test_libraries)
    target_compile_definitions(test_${folder} PRIVATE QUEST_SOURCE_DIR="${QUEST_TESTS_SOURCE_DIR}")
    # Optimising Catch2's macros takes far longer than it saves, except beside the emulators of kernels.
    set(optimisation $<IF:$<OR:$<STREQUAL:${folder},cpu>,$<STREQUAL:${folder},gpu>>,-O1,-O0>)
    target_compile_options(test_${folder} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:${optimisation}>)
    quest_enable_warnings(test_${folder})
    add_dependencies(tests test_${folder})
    if(folder IN_LIST folders_with_gpu_cases)
        add_test(NAME ${folder} COMMAND test_${folder} ~[gpu]~[.] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
        add_test(NAME ${folder}.gpu COMMAND test_${folder} [gpu]~[.] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
        set_property(TEST ${folder}.gpu PROPERTY SKIP_RETURN_CODE 77)
    else()
        add_test(NAME ${folder} COMMAND test_${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endif()
endforeach()

add_library(stopping_tool MODULE support/stopping_tool.c)
quest_enable_warnings(stopping_tool)
add_dependencies(test_cli quest stopping_tool)
set(command $<TARGET_FILE:quest>)
set(tool $<TARGET_FILE:stopping_tool>)
if(QUEST_TESTS_SOURCE_DIR STREQUAL ".")
    file(RELATIVE_PATH command ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/quest)
    file(RELATIVE_PATH tool ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/libstopping_tool.so)
endif()
target_compile_definitions(test_cli PRIVATE QUEST_COMMAND_PATH="${command}" QUEST_STOPPING_TOOL_PATH="${tool}")

foreach(example IN LISTS quest_examples)
    add_test(NAME example.${example} COMMAND ${example})
    add_dependencies(tests ${example})
endforeach()

# How tests start ranks. They are meant for a small machine too, so ranks yield their cores when idle.
set(launch "")
if(QUEST_ENABLE_MPI)
    set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
endif()
set(launch_variables OMP_NUM_THREADS=1 QUEST_PERMIT_NODES_TO_SHARE_GPU=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)

file(GLOB own_lists CONFIGURE_DEPENDS fuzz/CMakeLists.txt cmake/CMakeLists.txt comm/CMakeLists.txt)
foreach(list_file IN LISTS own_lists)
    cmake_path(GET list_file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

if(QUEST_BUILD_PYTHON)
    add_subdirectory(python)
endif()
