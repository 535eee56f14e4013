# The package `warpquest`. It can be imported from this folder of the build, and pip installs the component `python`.

if(NOT QUEST_FLOAT_PRECISION EQUAL 2)
    message(FATAL_ERROR "The Python package needs QUEST_FLOAT_PRECISION=2. It offers single precision at run time.")
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_hint})

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
# The stable ABI is used only where pip asks for it, which is from Python 3.12 on.
if(SKBUILD_SABI_COMPONENT)
    set(abi STABLE_ABI)
endif()
nanobind_add_module(quest_python ${abi} NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(quest_python PRIVATE QuEST::QuEST)
set_target_properties(quest_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY warpquest)
quest_enable_warnings(quest_python)

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/warpquest)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} warpquest/*)
list(REMOVE_ITEM entries warpquest/__pycache__)
foreach(entry IN LISTS entries)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
endforeach()

# PennyLane finds its devices in the metadata of distributions, so this folder gets what pip would write.
file(STRINGS ${PROJECT_SOURCE_DIR}/pyproject.toml plugin REGEX "^\"warpquest.qubit\"")
string(REPLACE "\"" "" plugin "${plugin}")
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/warpquest.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: warpquest\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt "[pennylane.plugins]\n${plugin}\n")

if(SKBUILD)
    # The package's folder is a prefix of its own, with bin/quest and lib/libQuEST.
    set_target_properties(quest_python PROPERTIES
        INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${CMAKE_INSTALL_LIBDIR})
    install(TARGETS quest_python DESTINATION warpquest COMPONENT python)
    install(TARGETS quest DESTINATION warpquest/bin COMPONENT python)
    # A wheel holds no links, so the library goes by its soname alone.
    install(PROGRAMS $<TARGET_FILE:QuEST> RENAME $<TARGET_SONAME_FILE_NAME:QuEST>
        DESTINATION warpquest/${CMAKE_INSTALL_LIBDIR} COMPONENT python)
    install(FILES warpquest_command.py DESTINATION . COMPONENT python)
endif()
