cmake_minimum_required(VERSION 3.21...3.25)

set(quest_parent_has_cxx ${CMAKE_CXX_COMPILER_LOADED})
project(WarpQuEST VERSION 0.1.0 LANGUAGES CXX C
    DESCRIPTION "A state-vector and density-matrix quantum simulator with QuEST's API")

# The release of QuEST whose API is implemented. Programs and find_package see this version.
set(QUEST_API_VERSION 4.3.0)

set(quest_src ${PROJECT_SOURCE_DIR}/quest/src)
set(quest_generated ${PROJECT_BINARY_DIR}/generated)

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Toolchain.cmake)
if(QUEST_ENABLE_HIP)
    include(cmake/Hip.cmake)
endif()
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)
include(cmake/Programs.cmake)
include(cmake/Install.cmake)

if(QUEST_BUILD_PYTHON)
    find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
    add_subdirectory(python)
endif()

if(QUEST_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

message(STATUS "WarpQuEST ${PROJECT_VERSION}: precision ${QUEST_FLOAT_PRECISION}, OpenMP ${QUEST_ENABLE_OMP}, "
    "CUDA ${QUEST_ENABLE_CUDA} ${CMAKE_CUDA_ARCHITECTURES}, HIP ${QUEST_ENABLE_HIP} ${CMAKE_HIP_ARCHITECTURES}")
