# The programs built on the public library: the command, the examples and the user's own.

set(quest_optional_programs "")

function(quest_add_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE QuEST::QuEST)
    quest_enable_warnings(${name})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${quest_src}/cli/*.cpp)
if(sources AND (QUEST_BUILD_COMMAND OR QUEST_BUILD_TESTS))
    quest_add_program(quest ${sources})
    target_include_directories(quest PRIVATE ${quest_src})
    target_link_libraries(quest PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ${quest_fmt})
endif()

if(EXISTS ${PROJECT_SOURCE_DIR}/examples/min_example.c)
    quest_add_program(min_example examples/min_example.c)
    list(APPEND quest_optional_programs min_example)
endif()

set(quest_examples "")
if(QUEST_BUILD_EXAMPLES)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS examples/*.c examples/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/examples/tools/[^/]*$")
    foreach(source IN LISTS sources)
        cmake_path(GET source FILENAME name)
        string(REPLACE "." "_" name ${name})
        quest_add_program(${name} ${source})
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY examples CXX_STANDARD 17)
        list(APPEND quest_examples ${name})
    endforeach()
    list(APPEND quest_optional_programs ${quest_examples})

    add_library(latency_tool MODULE examples/tools/latency_tool.c)
    set_target_properties(latency_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY examples)
    quest_enable_warnings(latency_tool)
endif()

if(USER_SOURCE_NAMES)
    add_executable(${USER_OUTPUT_EXE_NAME} ${USER_SOURCE_NAMES})
    target_link_libraries(${USER_OUTPUT_EXE_NAME} PRIVATE QuEST::QuEST)
    # As under QuEST, the user's code may use the compiler's extensions, such as M_PI in C.
    set_target_properties(${USER_OUTPUT_EXE_NAME} PROPERTIES C_EXTENSIONS ON CXX_EXTENSIONS ON)
    list(APPEND quest_optional_programs ${USER_OUTPUT_EXE_NAME})
endif()
