# Compiles the device sources for AMD GPUs. All other files stay with the C++ compiler, whichever that is.
#
# hipcc is run directly, because CMake's HIP language does not know every layout of ROCm, such as Debian's. Naming a
# compiler in CMAKE_HIP_COMPILER or HIPCXX selects that language instead.

set(rocm_roots ${ROCM_PATH} $ENV{ROCM_PATH} $ENV{HIP_PATH})

if(CMAKE_CXX_COMPILER MATCHES "hipcc[^/]*$")
    set(QUEST_HIPCC ${CMAKE_CXX_COMPILER} CACHE FILEPATH "The compiler of device code for AMD GPUs")
    # It would take every file for device code.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-xc++>)
endif()
find_program(QUEST_HIPCC hipcc HINTS ${rocm_roots} PATHS /opt/rocm PATH_SUFFIXES bin
    DOC "The compiler of device code for AMD GPUs")
if(QUEST_HIPCC)
    file(REAL_PATH ${QUEST_HIPCC} hipcc)
    cmake_path(GET hipcc PARENT_PATH folder)
    list(APPEND rocm_roots ${folder}/..)
endif()

# The architectures of this machine's GPUs; without one, the MI200 series, which every release of ROCm knows.
function(quest_default_hip_architectures result)
    find_program(enumerator rocm_agent_enumerator HINTS ${rocm_roots} PATHS /opt/rocm PATH_SUFFIXES bin NO_CACHE)
    execute_process(COMMAND ${enumerator} OUTPUT_VARIABLE report ERROR_QUIET TIMEOUT 30)
    string(REGEX MATCHALL "gfx[1-9][0-9a-f]+" architectures "${report}")
    list(REMOVE_DUPLICATES architectures)
    if(NOT architectures)
        set(architectures gfx90a)
    endif()
    set(${result} ${architectures} PARENT_SCOPE)
endfunction()

if(NOT CMAKE_HIP_ARCHITECTURES)
    quest_default_hip_architectures(architectures)
    set(CMAKE_HIP_ARCHITECTURES ${architectures} CACHE STRING "The GPUs to compile for" FORCE)
endif()

if(CMAKE_HIP_COMPILER OR NOT "$ENV{HIPCXX}" STREQUAL "")
    enable_language(HIP)
    list(PREPEND rocm_roots ${CMAKE_HIP_COMPILER_ROCM_ROOT})
elseif(NOT QUEST_HIPCC)
    message(FATAL_ERROR "QUEST_ENABLE_HIP is on, but hipcc was not found. "
        "Set ROCM_PATH to ROCm's folder, or QUEST_HIPCC to the path of hipcc, or QUEST_ENABLE_HIP to OFF.")
endif()

set(places HINTS ${rocm_roots} PATHS /opt/rocm PATH_SUFFIXES include lib lib64)
find_library(QUEST_HIP_LIBRARY amdhip64 ${places} DOC "HIP's runtime (libamdhip64-dev on Debian)")
find_path(QUEST_HIP_INCLUDE_DIR hip/hip_runtime_api.h ${places} DOC "HIP's headers (libamdhip64-dev on Debian)")
find_path(QUEST_ROCPRIM_INCLUDE_DIR rocprim/rocprim.hpp ${places} DOC "rocPRIM's headers (librocprim-dev on Debian)")
foreach(name IN ITEMS QUEST_HIP_LIBRARY QUEST_HIP_INCLUDE_DIR QUEST_ROCPRIM_INCLUDE_DIR)
    mark_as_advanced(${name})
    if(NOT ${name})
        get_property(part CACHE ${name} PROPERTY HELPSTRING)
        message(FATAL_ERROR "QUEST_ENABLE_HIP is on, but CMake did not find ${part}. "
            "Install that, or set ROCM_PATH to ROCm's folder, or set ${name}.")
    endif()
endforeach()

function(quest_compile_with_hipcc result sources flags)
    list(TRANSFORM CMAKE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
    separate_arguments(users_flags NATIVE_COMMAND "$ENV{HIPFLAGS} ${CMAKE_HIP_FLAGS}")
    set(objects "")
    foreach(source IN LISTS sources)
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${quest_src} OUTPUT_VARIABLE name)
        set(object ${PROJECT_BINARY_DIR}/hip/${name}.o)
        cmake_path(GET object PARENT_PATH folder)
        add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
            COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
            COMMAND ${CMAKE_HIP_COMPILER_LAUNCHER} ${QUEST_HIPCC} ${architectures} -std=c++17 -O3 -fPIC ${flags}
                ${users_flags} -MD -MF ${object}.d -o ${object} -c ${source}
            COMMENT "Building HIP object ${name}.o" VERBATIM)
        list(APPEND objects ${object})
    endforeach()
    add_custom_target(quest_device DEPENDS ${objects})
    # Whatever takes these objects takes this layer's too, so they are built once, and first.
    add_dependencies(quest_gpu quest_device)
    set(${result} ${objects} PARENT_SCOPE)
endfunction()

# The release of Clang that compiles device code.
function(quest_hip_clang_version result)
    set(version ${CMAKE_HIP_COMPILER_VERSION})
    if(NOT CMAKE_HIP_COMPILER_LOADED)
        execute_process(COMMAND ${QUEST_HIPCC} --version OUTPUT_VARIABLE report ERROR_QUIET)
        string(REGEX MATCH "clang version ([0-9.]+)" report "${report}")
        set(version ${CMAKE_MATCH_1})
    endif()
    set(${result} "${version}" PARENT_SCOPE)
endfunction()

# Makes the target quest_device, and sets `result` to the objects of SOURCES, which find headers in INCLUDES.
function(quest_compile_for_amd result)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;INCLUDES")
    list(TRANSFORM given_INCLUDES PREPEND -I OUTPUT_VARIABLE flags)
    set(system_folders ${QUEST_HIP_INCLUDE_DIR} ${QUEST_ROCPRIM_INCLUDE_DIR})
    list(REMOVE_ITEM system_folders /usr/include ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
    list(TRANSFORM system_folders PREPEND -isystem)
    list(APPEND flags ${system_folders} -fvisibility=hidden -Wall -Wextra)
    if(QUEST_WARNINGS_AS_ERRORS)
        list(APPEND flags -Werror)
    endif()
    quest_hip_clang_version(version)
    if(version MATCHES "^15\\.")
        # This pass leaves invalid code in some loops, on which the compiler then crashes.
        list(APPEND flags -fno-slp-vectorize)
    endif()

    if(CMAKE_HIP_COMPILER_LOADED)
        set_source_files_properties(${given_SOURCES} PROPERTIES LANGUAGE HIP)
        add_library(quest_device OBJECT ${given_SOURCES})
        target_compile_options(quest_device PRIVATE ${flags})
        set_target_properties(quest_device PROPERTIES HIP_STANDARD 17 HIP_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
        set(objects $<TARGET_OBJECTS:quest_device>)
    else()
        quest_compile_with_hipcc(objects "${given_SOURCES}" "${flags}")
    endif()
    set(${result} ${objects} PARENT_SCOPE)
endfunction()
