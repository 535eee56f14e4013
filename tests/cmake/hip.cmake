# A shared HIP build in BUILD has kernels within ARCHITECTURE's limits, knows its platform, and runs without a GPU too.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

file(GLOB llvm_folders /usr/lib/llvm-*/bin /opt/rocm/llvm/bin)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_program(bundler clang-offload-bundler HINTS ${llvm_folders} REQUIRED)
find_program(readelf llvm-readelf HINTS ${llvm_folders} REQUIRED)

# What the compiler has recorded of an object's kernels.
function(read_kernel_metadata object result)
    set(code ${BUILD}/hip/code)
    execute_process(COMMAND objcopy -O binary --only-section=.hip_fatbin ${object} ${code}.bundle COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND ${bundler} --unbundle --type=o --targets=hipv4-amdgcn-amd-amdhsa--${ARCHITECTURE}
        --input=${code}.bundle --output=${code} COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND ${readelf} --notes ${code} OUTPUT_VARIABLE metadata COMMAND_ERROR_IS_FATAL ANY)
    set(${result} "${metadata}" PARENT_SCOPE)
endfunction()

# Each field's most bytes. A kernel with more private memory has had its arguments copied there for every thread, which
# is right but very slow: see runRegisterProgram.
set(limits kernarg_segment_size=4096 group_segment_fixed_size=65536 private_segment_fixed_size=1024)

file(GLOB_RECURSE objects ${BUILD}/hip/*.o)
set(all_metadata "")
foreach(object IN LISTS objects)
    read_kernel_metadata(${object} metadata)
    string(APPEND all_metadata "${metadata}")
    foreach(pair IN LISTS limits)
        string(REPLACE "=" ";" pair ${pair})
        list(POP_FRONT pair field limit)
        string(REGEX MATCHALL "${field}: +[0-9]+" sizes "${metadata}")
        list(TRANSFORM sizes REPLACE "^.* " "")
        list(SORT sizes COMPARE NATURAL ORDER DESCENDING)
        list(GET sizes 0 largest)
        if(largest GREATER limit)
            message(SEND_ERROR "A kernel of ${object} has a ${field} of ${largest}, which exceeds ${limit}.")
        endif()
    endforeach()
endforeach()
if(NOT all_metadata MATCHES "registerPass" OR all_metadata MATCHES "tensorPass")
    message(SEND_ERROR "The library should hold the portable tile kernel, and not that for tensor cores.")
endif()

foreach(macro IN ITEMS QUEST_COMPILE_HIP QUEST_COMPILE_CUDA)
    expect(succeed "#define ${macro} 1" ${CMAKE_COMMAND} -E cat ${BUILD}/quest_config.h)
endforeach()

expect(succeed "" ${BUILD}/min_example)
expect(succeed "isHipCompiled[. ]+1 .*gpuPlatform[. ]+HIP" ${BUILD}/quest env)
expect(succeed "\"cuda\": false, \"hip\": true" ${BUILD}/quest env --json)

set(variable QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK)
expect(succeed "192" ${CMAKE_COMMAND} -E env ${variable}=192 ${BUILD}/quest env)
expect(fail "is '96', but .* multiple of 64 .* 64 and 128" ${CMAKE_COMMAND} -E env ${variable}=96 ${BUILD}/quest env)
