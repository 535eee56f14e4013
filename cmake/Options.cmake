# The build options, and the combinations of them that are refused.

include(CheckLanguage)
include(cmake/CudaSupport.cmake)

# Earlier releases of QuEST had other names, as OLD=NEW. A parent project may use the old names for its own ends.
set(renamed_options
    FLOAT_PRECISION=QUEST_FLOAT_PRECISION
    DISABLE_DEPRECATION_WARNINGS=QUEST_DISABLE_DEPRECATION_WARNINGS
    ENABLE_CUDA=QUEST_ENABLE_CUDA
    ENABLE_HIP=QUEST_ENABLE_HIP
    ENABLE_CUQUANTUM=QUEST_ENABLE_CUQUANTUM
    ENABLE_DEPRECATED_API=QUEST_ENABLE_DEPRECATED_API
    BUILD_EXAMPLES=QUEST_BUILD_EXAMPLES
    ENABLE_MULTITHREADING=QUEST_ENABLE_OMP
    ENABLE_DISTRIBUTION=QUEST_ENABLE_MPI
    ENABLE_TESTING=QUEST_BUILD_TESTS
    DOWNLOAD_CATCH2=QUEST_TESTS_DOWNLOAD_CATCH2
    LIB_NAME=QUEST_OUTPUT_LIB_NAME
    VERBOSE_LIB_NAME=QUEST_APPEND_CONFIG_TO_LIB_NAME
    USER_SOURCE=USER_SOURCE_NAMES
    OUTPUT_EXE=USER_OUTPUT_EXE_NAME)
foreach(pair IN LISTS renamed_options)
    string(REPLACE "=" ";" pair "${pair}")
    list(POP_FRONT pair old new)
    if(NOT DEFINED ${old})
        continue()
    endif()
    if(PROJECT_IS_TOP_LEVEL)
        # Moved, so that the latest command line wins, whichever name it uses.
        set(${new} "${${old}}" CACHE STRING "Set as ${old}" FORCE)
        unset(${old} CACHE)
    elseif(NOT DEFINED ${new})
        set(${new} "${${old}}")
    endif()
endforeach()

if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_SHARED_LIBS "Build a shared library" ON)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    # The simulator is optimised, and the parent project's choice is left alone.
    set(CMAKE_BUILD_TYPE Release)
endif()

set(QUEST_FLOAT_PRECISION 2 CACHE STRING "qreal is float (1), double (2) or long double (4)")
if(NOT QUEST_FLOAT_PRECISION MATCHES "^[124]$")
    message(FATAL_ERROR
        "QUEST_FLOAT_PRECISION is '${QUEST_FLOAT_PRECISION}', but must be 1 (float), 2 (double) or 4 (long double).")
endif()

# Before the settings, since it changes which block sizes are valid.
option(QUEST_ENABLE_HIP "Use AMD GPUs" OFF)
if(QUEST_ENABLE_HIP AND QUEST_ENABLE_CUDA)
    message(FATAL_ERROR "A build has one kind of GPU. Set QUEST_ENABLE_CUDA or QUEST_ENABLE_HIP to OFF.")
elseif(QUEST_ENABLE_HIP AND QUEST_FLOAT_PRECISION EQUAL 4)
    message(FATAL_ERROR "GPUs have no long double. Set QUEST_FLOAT_PRECISION to 1 or 2, or QUEST_ENABLE_HIP to OFF.")
endif()

include(cmake/Settings.cmake)
quest_configure_settings(${quest_generated}/core/runtime)
quest_configure_kernels(${quest_generated}/core/runtime/kernel_rows.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${quest_settings_file} ${quest_kernels_file})
include(cmake/TuningProfile.cmake)
quest_configure_tuning_profile(${quest_generated}/tuning/compiled_profile.inc)

option(QUEST_ENABLE_MPI "Distribute registers with MPI" OFF)
option(QUEST_ENABLE_SUBCOMM "Accept the user's MPI communicator; the headers then include mpi.h" OFF)
if(QUEST_ENABLE_SUBCOMM AND NOT QUEST_ENABLE_MPI)
    message(FATAL_ERROR "QUEST_ENABLE_SUBCOMM needs MPI. Set QUEST_ENABLE_MPI to ON too.")
endif()

option(QUEST_ENABLE_DEPRECATED_API "Provide QuEST's v3 API (not implemented)" OFF)
if(QUEST_ENABLE_DEPRECATED_API)
    message(FATAL_ERROR "QUEST_ENABLE_DEPRECATED_API is not implemented in WarpQuEST ${PROJECT_VERSION}. Set it to OFF.")
endif()

function(quest_needless_option name reason)
    option(${name} "Has no effect: ${reason}" OFF)
    if(${name})
        message(NOTICE "${name} is not needed: ${reason}.")
    endif()
endfunction()
quest_needless_option(QUEST_ENABLE_CUQUANTUM "WarpQuEST has its own GPU kernels")
quest_needless_option(QUEST_ENABLE_ADIOS2 "checkpoints always work, in WarpQuEST's own format")
quest_needless_option(QUEST_DOWNLOAD_ADIOS2 "checkpoints always work, in WarpQuEST's own format")
quest_needless_option(QUEST_ENABLE_BMI2 "the instruction set is chosen at run time")
quest_needless_option(QUEST_ENABLE_NUMA "each thread first touches the memory that it works on")

if(NOT DEFINED QUEST_ENABLE_OMP)
    find_package(OpenMP QUIET COMPONENTS CXX)
endif()
option(QUEST_ENABLE_OMP "Use OpenMP threads (default: where found)" ${OpenMP_CXX_FOUND})

if(QUEST_ENABLE_CUDA OR (NOT DEFINED QUEST_ENABLE_CUDA AND NOT QUEST_ENABLE_HIP AND NOT QUEST_FLOAT_PRECISION EQUAL 4))
    # NVIDIA's packages do not put nvcc on the PATH.
    find_program(QUEST_NVCC nvcc PATHS /usr/local/cuda/bin HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH PATH_SUFFIXES bin)
    mark_as_advanced(QUEST_NVCC)
    if(NOT CMAKE_CUDA_COMPILER)
        unset(CMAKE_CUDA_COMPILER CACHE)
        if(QUEST_NVCC AND NOT DEFINED ENV{CUDACXX})
            set(ENV{CUDACXX} "${QUEST_NVCC}")
        endif()
        check_language(CUDA)
    endif()
    set(cuda_complaint "")
    if(CMAKE_CUDA_COMPILER)
        quest_find_cuda_architectures(quest_cuda_architectures cuda_complaint ${CMAKE_CUDA_COMPILER})
    elseif(QUEST_NVCC)
        set(cuda_complaint "nvcc cannot compile a program. It may not support the C++ compiler, or CUDAARCHS")
    endif()
    if(NOT "${quest_cuda_architectures}" STREQUAL "")
        set(cuda_found ON)
        if(cuda_complaint)
            message(WARNING "One of this machine's GPUs will not be used, because ${cuda_complaint}.")
        endif()
    elseif(cuda_complaint AND NOT QUEST_ENABLE_CUDA)
        message(WARNING "This build is for the CPU alone, because ${cuda_complaint}.")
        set(QUEST_WHY_NO_CUDA "${cuda_complaint}" CACHE INTERNAL "")
    endif()
endif()
option(QUEST_ENABLE_CUDA "Use NVIDIA GPUs (default: where a CUDA compiler is found that supports them)" ${cuda_found})
if(QUEST_ENABLE_CUDA AND QUEST_FLOAT_PRECISION EQUAL 4)
    message(FATAL_ERROR "GPUs have no long double. Set QUEST_FLOAT_PRECISION to 1 or 2, or QUEST_ENABLE_CUDA to OFF.")
elseif(QUEST_ENABLE_CUDA AND NOT cuda_found)
    if(NOT cuda_complaint)
        set(cuda_complaint "no working CUDA compiler was found")
    endif()
    message(FATAL_ERROR "QUEST_ENABLE_CUDA is on, but ${cuda_complaint}. Set CMAKE_CUDA_COMPILER to the path of a "
        "suitable nvcc, CMAKE_CUDA_ARCHITECTURES to the GPUs to build for, or QUEST_ENABLE_CUDA to OFF.")
endif()

option(QUEST_DISABLE_DEPRECATION_WARNINGS "Has no effect without QuEST's v3 API" OFF)
option(QUEST_BUILD_TESTS "Build the tests and register them with CTest" OFF)
option(QUEST_TESTS_DOWNLOAD_CATCH2 "Download Catch2 if it is not installed" ON)
option(QUEST_BUILD_EXAMPLES "Build the examples" OFF)
option(QUEST_BUILD_PYTHON "Build the Python package; the interpreter needs nanobind" OFF)
option(QUEST_BUILD_COMMAND "Build the quest command" ${PROJECT_IS_TOP_LEVEL})
option(QUEST_INSTALL_BINARIES "Install the examples and the user's program too" OFF)
option(QUEST_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(QUEST_APPEND_CONFIG_TO_LIB_NAME "Append the precision and back ends to the library's name" OFF)
set(QUEST_OUTPUT_LIB_NAME QuEST CACHE STRING "The name of the library's file and of its CMake package")

if(USER_SOURCE_NAMES AND NOT USER_OUTPUT_EXE_NAME)
    message(FATAL_ERROR "USER_SOURCE_NAMES is set, so set USER_OUTPUT_EXE_NAME to the name of the program to build.")
elseif(USER_OUTPUT_EXE_NAME AND NOT USER_SOURCE_NAMES)
    message(FATAL_ERROR "USER_OUTPUT_EXE_NAME is set, so set USER_SOURCE_NAMES to its C or C++ files, separated by ';'.")
endif()
