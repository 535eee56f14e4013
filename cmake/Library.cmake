# libQuEST: one object library for each layer of quest/src.

include(CheckLinkerFlag)

function(quest_write_config_header)
    string(REPLACE "." ";" api "${QUEST_API_VERSION}")
    list(POP_FRONT api api_major api_minor api_patch)
    set(QUEST_COMPILE_OMP ${QUEST_ENABLE_OMP})
    # As in QuEST, this macro means any GPU.
    if(QUEST_ENABLE_CUDA OR QUEST_ENABLE_HIP)
        set(QUEST_COMPILE_CUDA ON)
    endif()
    set(QUEST_COMPILE_HIP ${QUEST_ENABLE_HIP})
    set(QUEST_COMPILE_MPI ${QUEST_ENABLE_MPI})
    set(QUEST_COMPILE_SUBCOMM ${QUEST_ENABLE_SUBCOMM})
    set(renamed FLOAT_PRECISION DISABLE_DEPRECATION_WARNINGS COMPILE_MPI COMPILE_CUDA COMPILE_HIP COMPILE_CUQUANTUM
        INCLUDE_DEPRECATED_FUNCTIONS)
    list(TRANSFORM renamed REPLACE "^.+$" "\\0 QUEST_\\0")
    list(APPEND renamed "COMPILE_OPENMP QUEST_COMPILE_OMP" "NUMA_AWARE QUEST_ENABLE_NUMA")
    list(TRANSFORM renamed REPLACE "^(.+) (.+)$" "#ifndef \\1\n#define \\1 \\2\n#endif\n")
    string(JOIN "" old_macros ${renamed})
    # QuEST users' scripts name the build folder. Targets do not, since it may hold a parent project's own files.
    foreach(folder IN ITEMS ${PROJECT_BINARY_DIR} ${quest_generated})
        configure_file(cmake/quest_config.h.in ${folder}/quest_config.h @ONLY)
    endforeach()
endfunction()
quest_write_config_header()

set(quest_public_includes ${PROJECT_SOURCE_DIR}/quest/include ${PROJECT_SOURCE_DIR} ${quest_generated})

# What code needs in order to include the library's internal headers.
add_library(quest_internal_headers INTERFACE)
target_include_directories(quest_internal_headers INTERFACE ${quest_src} ${quest_public_includes})
target_include_directories(quest_internal_headers SYSTEM INTERFACE ${QUEST_XXHASH_INCLUDE_DIR})
target_link_libraries(quest_internal_headers INTERFACE ${quest_libraries} ${quest_embedded_libraries})
target_link_libraries(quest_internal_headers INTERFACE nlohmann_json::nlohmann_json)
target_compile_definitions(quest_internal_headers INTERFACE XXH_INLINE_ALL=)
if(QUEST_ENABLE_HIP)
    target_include_directories(quest_internal_headers SYSTEM INTERFACE ${QUEST_HIP_INCLUDE_DIR})
    target_compile_definitions(quest_internal_headers INTERFACE __HIP_PLATFORM_AMD__=1)
endif()
if(NOT QUEST_ENABLE_OMP)
    target_compile_options(quest_internal_headers INTERFACE
        $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-Wno-unknown-pragmas>)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    # The planner counts bits constantly, and every x86-64 processor since 2008 can do that in one instruction.
    target_compile_options(quest_internal_headers INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-mpopcnt>)
endif()

file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS ${quest_src}/gpu/*.cu)

function(quest_gpu_sources result)
    if(QUEST_ENABLE_CUDA OR QUEST_ENABLE_HIP)
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${quest_src}/gpu/*.cpp)
        list(REMOVE_ITEM sources ${quest_src}/gpu/absent.cpp)
        if(QUEST_ENABLE_CUDA)
            list(APPEND sources ${device_sources})
        endif()
    else()
        # The encoder of GPU programs is host code, which the tests run without a GPU.
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${quest_src}/gpu/program/*.cpp ${quest_src}/gpu/absent.cpp)
    endif()
    set(${result} ${sources} PARENT_SCOPE)
endfunction()

set(quest_objects "")
foreach(layer IN ITEMS core cpu gpu comm io circuit qasm simulate tuning profiling api)
    if(layer STREQUAL "gpu")
        quest_gpu_sources(sources)
    elseif(layer STREQUAL "comm" AND NOT QUEST_ENABLE_MPI)
        set(sources ${quest_src}/comm/absent.cpp)
    else()
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${quest_src}/${layer}/*.cpp)
        list(REMOVE_ITEM sources ${quest_src}/comm/absent.cpp)
    endif()
    if(NOT sources)
        continue()
    endif()
    add_library(quest_${layer} OBJECT ${sources})
    target_link_libraries(quest_${layer} PRIVATE quest_internal_headers)
    target_compile_definitions(quest_${layer} PRIVATE QUEST_BUILDING_LIBRARY)
    target_compile_options(quest_${layer} PRIVATE
        $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>
        $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr -Xcompiler=-fvisibility=hidden>)
    set_target_properties(quest_${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
    quest_enable_warnings(quest_${layer})
    list(APPEND quest_objects $<TARGET_OBJECTS:quest_${layer}>)
endforeach()

# Here a call of an exported function is never inlined or bound early, so tests/cmake/exports.cmake would see it.
# These files export nothing else, so this costs no speed.
file(GLOB entry_points ${quest_src}/api/*.cpp ${quest_src}/api/support/raw_amplitudes.cpp)
list(REMOVE_ITEM entry_points ${quest_src}/api/application.cpp)
set_property(SOURCE ${entry_points} APPEND PROPERTY COMPILE_OPTIONS
    $<$<AND:$<PLATFORM_ID:Linux>,$<CXX_COMPILER_ID:GNU,Clang>>:-fsemantic-interposition>)

if(QUEST_ENABLE_HIP)
    list(FILTER device_sources EXCLUDE REGEX "/tensor_[^/]*$")
    quest_compile_for_amd(objects SOURCES ${device_sources} INCLUDES ${quest_src} ${quest_public_includes})
    list(APPEND quest_objects ${objects})
endif()

if(QUEST_WHY_NO_CUDA AND NOT QUEST_ENABLE_CUDA)
    # pip hides CMake's output, so the library repeats the reason.
    set_property(SOURCE ${quest_src}/gpu/absent.cpp PROPERTY COMPILE_DEFINITIONS "QUEST_WHY_NO_CUDA=\"${QUEST_WHY_NO_CUDA}\"")
endif()

if(QUEST_ENABLE_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.4)
    # These kernels dispatch on an opcode, which nvcc would otherwise do by binary search.
    file(GLOB interpreters ${quest_src}/gpu/kernels/register_pass_*.cu ${quest_src}/gpu/kernels/batch.cu)
    set_property(SOURCE ${interpreters} APPEND PROPERTY COMPILE_OPTIONS --jump-table-density=80)
endif()

# A fetched library is not installed, so its code becomes part of ours.
foreach(library IN LISTS quest_embedded_libraries)
    list(APPEND quest_objects $<TARGET_OBJECTS:${library}>)
endforeach()

set(quest_library_name ${QUEST_OUTPUT_LIB_NAME})
if(QUEST_APPEND_CONFIG_TO_LIB_NAME)
    string(APPEND quest_library_name -fp${QUEST_FLOAT_PRECISION})
    foreach(feature IN ITEMS OMP MPI CUDA HIP SUBCOMM)
        if(QUEST_ENABLE_${feature})
            string(TOLOWER +${feature} suffix)
            string(APPEND quest_library_name ${suffix})
        endif()
    endforeach()
endif()

add_library(QuEST ${quest_objects})
add_library(QuEST::QuEST ALIAS QuEST)
if(QUEST_BUILD_TESTS)
    file(GENERATE OUTPUT $<TARGET_FILE:QuEST>.objects CONTENT "${quest_objects}")
endif()
target_include_directories(QuEST INTERFACE "$<BUILD_INTERFACE:${quest_public_includes}>"
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/quest/include>)
target_link_libraries(QuEST PRIVATE ${quest_libraries})
# The soname is not QuEST's, libQuEST.so.4: a program must be rebuilt, and a stale one fails to load.
set_target_properties(QuEST PROPERTIES
    OUTPUT_NAME ${quest_library_name} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LINKER_LANGUAGE CXX INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_features(QuEST INTERFACE c_std_11)
if(PROJECT_IS_TOP_LEVEL OR quest_parent_has_cxx)
    target_compile_features(QuEST INTERFACE cxx_std_17)
else()
    # A parent project in plain C knows no C++ features, and links without the C++ runtime.
    set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
    list(REMOVE_ITEM runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
    target_link_libraries(QuEST PRIVATE ${runtime})
endif()
if(QUEST_ENABLE_SUBCOMM)
    # A program that finds the installed package links MPI itself.
    target_link_libraries(QuEST INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX>)
endif()
if(UNIX)
    # The headers bring in <complex.h> and <math.h>, which C programs expect to work.
    target_link_libraries(QuEST INTERFACE m)
endif()

set(exports LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:--exclude-libs=ALL)
check_linker_flag(CXX "${exports}" QUEST_LINKER_LIMITS_EXPORTS)
if(BUILD_SHARED_LIBS AND QUEST_LINKER_LIMITS_EXPORTS)
    target_link_options(QuEST PRIVATE ${exports})
    set_target_properties(QuEST PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
endif()
