# Reads the registry of kernels, quest/src/core/runtime/kernels.json. Reports list the kernels in its order.
#
#   name              As in the kernel's KernelInfo, without "quest::". Tuning profiles store it, so it never changes.
#   help              What the kernel does.
#   perfectLoops, loops, dimensions, arrayDimensions, arrays
#                     RAJAPerf's MaxPerfectLoopDimensions, MaxLoopDimensions, ProblemDimensionality, MaxArrayDimensions
#                     and NumArrays.
# The other columns are optional:
#   complexity, parallelism
#                     Orders of the problem's size. The default is N.
#   onlyOn            cpu or gpu, unless both devices have the kernel.
#   blockSize         The kernel's own default number of threads in a GPU block, or "library" if the vendor's library
#                     launches it. Every other GPU kernel has a block-size setting.
#   settingOrder      Reports list the block-size settings by this number, then by row. The default is 0.

set(quest_kernels_file ${CMAKE_CURRENT_LIST_DIR}/../quest/src/core/runtime/kernels.json)
file(READ ${quest_kernels_file} quest_kernels_table)
string(JSON quest_last_kernel LENGTH "${quest_kernels_table}")
math(EXPR quest_last_kernel "${quest_last_kernel} - 1")

# Sets kernel_COLUMN for each column of a row. A missing column is an error unless it is optional.
macro(quest_read_kernel index)
    string(JSON kernel_row GET "${quest_kernels_table}" ${index})
    foreach(column IN ITEMS name help perfectLoops loops dimensions arrayDimensions arrays)
        string(JSON kernel_${column} GET "${kernel_row}" ${column})
    endforeach()
    foreach(column_and_default IN ITEMS complexity=N parallelism=N onlyOn= blockSize= settingOrder=0)
        string(REGEX MATCH "(.+)=(.*)" unused ${column_and_default})
        string(JSON kernel_${CMAKE_MATCH_1} ERROR_VARIABLE absent GET "${kernel_row}" ${CMAKE_MATCH_1})
        if(absent)
            set(kernel_${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
        endif()
    endforeach()
endmacro()

# Lists the kernels that have a block-size setting, and sets quest_block_size_of_NAME to each one's own default, if any.
function(quest_list_tunable_kernels result)
    set(names "")
    foreach(index RANGE ${quest_last_kernel})
        quest_read_kernel(${index})
        if(NOT kernel_onlyOn STREQUAL "cpu" AND NOT kernel_blockSize STREQUAL "library")
            math(EXPR key "1000000 + 1000 * ${kernel_settingOrder} + ${index}")
            list(APPEND names ${key}:${kernel_name})
            set(quest_block_size_of_${kernel_name} "${kernel_blockSize}" PARENT_SCOPE)
        endif()
    endforeach()
    list(SORT names COMPARE NATURAL)
    list(TRANSFORM names REPLACE "^[0-9]+:" "")
    set(${result} ${names} PARENT_SCOPE)
endfunction()

# Writes the registry to `file`, as rows of catalogue::Kernel.
function(quest_configure_kernels file)
    set(rows "")
    foreach(index RANGE ${quest_last_kernel})
        quest_read_kernel(${index})
        string(APPEND rows "{\"quest::${kernel_name}\", \"${kernel_complexity}\", \"${kernel_parallelism}\", "
            "${kernel_perfectLoops}, ${kernel_loops}, ${kernel_dimensions}, ${kernel_arrayDimensions}, "
            "${kernel_arrays}, \"${kernel_help}\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT ${file} CONTENT "${rows}" @ONLY)
endfunction()
