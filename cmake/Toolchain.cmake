# Languages, GPU architectures and the flags that all of the project's own targets share.

if(QUEST_ENABLE_CUDA)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES ${quest_cuda_architectures} CACHE STRING "The GPUs to compile for")
    endif()
    enable_language(CUDA)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 17)
foreach(language IN ITEMS C CXX CUDA)
    set(CMAKE_${language}_STANDARD_REQUIRED ON)
    set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The CUDA runtime is linked by name, so that programs need not enable the language.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)

function(quest_enable_warnings target)
    set(host -Wall -Wextra -Wpedantic -Wshadow)
    set(device -Xcompiler=-Wall,-Wextra)
    if(QUEST_WARNINGS_AS_ERRORS)
        list(APPEND host -Werror)
        list(APPEND device -Werror=all-warnings)
    endif()
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANG_AND_ID:C,GNU,Clang,AppleClang>:${host}>"
        "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:${host}>"
        "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${device}>")
endfunction()
