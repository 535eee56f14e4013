# Tests of the build itself, and of whole programs. Each is a CMake script.

function(add_script_test name)
    add_test(NAME build.${name} COMMAND ${CMAKE_COMMAND}
        -DSOURCE=${PROJECT_SOURCE_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/${name} ${ARGN}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake)
endfunction()

add_script_test(setting_options)
add_script_test(cuda_support)
add_script_test(configure -DGENERATOR=${CMAKE_GENERATOR} -DCC=${CMAKE_C_COMPILER} -DCXX=${CMAKE_CXX_COMPILER})
add_test(NAME build.settings_docs COMMAND ${CMAKE_COMMAND} -DCHECK=ON -P ${PROJECT_SOURCE_DIR}/cmake/SettingsDocs.cmake)

if(BUILD_SHARED_LIBS AND QUEST_LINKER_LIMITS_EXPORTS)
    add_script_test(exports -DNM=${CMAKE_NM} -DOBJDUMP=${CMAKE_OBJDUMP} -DLIBRARY=$<TARGET_FILE:QuEST>
        -DSUBCOMM=${QUEST_ENABLE_SUBCOMM} -DOBJECTS=$<TARGET_FILE:QuEST>.objects)
    add_dependencies(tests QuEST)

    set(objects "$<TARGET_OBJECTS:quest_test_support>")
    foreach(folder IN LISTS folders)
        list(APPEND objects "$<TARGET_OBJECTS:test_${folder}>")
    endforeach()
    set(object_list ${CMAKE_CURRENT_BINARY_DIR}/test_objects.txt)
    file(GENERATE OUTPUT ${object_list} CONTENT "$<JOIN:${objects},\n>\n")
    add_script_test(coverage -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:QuEST> -DOBJECT_LIST=${object_list})
endif()

# These programs are built with no flags but their own.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if(NOT QUEST_ENABLE_SUBCOMM AND NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "-fsanitize")
    set(links_plainly ON)
endif()
if(BUILD_SHARED_LIBS AND links_plainly AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    find_program(QUEST_TESTS_CLANG clang)
    mark_as_advanced(QUEST_TESTS_CLANG)
    list(JOIN launch " " launch_words)
    set(reals float double none "long double")
    math(EXPR position "${QUEST_FLOAT_PRECISION} - 1")
    list(GET reals ${position} real)
    add_script_test(raw_amplitudes -DLIBRARY=$<TARGET_FILE:QuEST> -DGENERATED=${quest_generated} -DREAL=${real}
        -DCOMPILERS=${CMAKE_C_COMPILER}$<$<BOOL:${QUEST_TESTS_CLANG}>:,${QUEST_TESTS_CLANG}> -DLAUNCH=${launch_words})
    set_property(TEST build.raw_amplitudes PROPERTY ENVIRONMENT ${launch_variables})
    add_script_test(by_hand -DLIBRARY=$<TARGET_FILE:QuEST> -DBUILD=${PROJECT_BINARY_DIR} -DCC=${CMAKE_C_COMPILER})
    if(NOT QUEST_ENABLE_HIP)
        add_script_test(raw_amplitudes_gpu -DLIBRARY=$<TARGET_FILE:QuEST> -DNVCC=${CMAKE_CUDA_COMPILER})
        set_property(TEST build.raw_amplitudes_gpu PROPERTY SKIP_REGULAR_EXPRESSION "Skipped: there is no GPU")
    endif()
endif()

add_script_test(benchmark -DQUEST=$<TARGET_FILE:quest> -DPRECISION=${QUEST_FLOAT_PRECISION})
add_script_test(tuning -DQUEST=$<TARGET_FILE:quest>)

add_library(strict_tool MODULE strict_tool.c)
quest_enable_warnings(strict_tool)
add_dependencies(tests quest strict_tool)
set(optional "")
if(TARGET latency_tool)
    list(APPEND optional -DLATENCY_TOOL=$<TARGET_FILE:latency_tool>)
    add_dependencies(tests latency_tool)
endif()
add_script_test(observers -DPRECISION=${QUEST_FLOAT_PRECISION}
    -DQUEST=$<TARGET_FILE:quest> -DSTRICT_TOOL=$<TARGET_FILE:strict_tool>
    -DTESTS=$<TARGET_FILE:test_observers> ${optional})

find_package(Python3 3.10 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
    add_test(NAME build.api_docs COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/utils/api_reference.py --check)
    add_test(NAME build.python_docs COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/utils/python_reference.py --check)
    add_test(NAME build.layers_checker COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/utils/test_layers.py)
    add_test(NAME build.compare
        COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/utils/test_compare.py $<TARGET_FILE:quest>)
endif()

# The manual's examples are for a library of the usual precision and name, which links with no further flags.
find_package(PkgConfig QUIET)
if(Python3_FOUND AND PKG_CONFIG_FOUND AND QUEST_FLOAT_PRECISION EQUAL 2 AND quest_library_name STREQUAL "QuEST"
        AND links_plainly)
    set(python "")
    if(QUEST_BUILD_PYTHON)
        set(python --python ${Python_EXECUTABLE})
    endif()
    set(examples Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/docs/examples.py ${PROJECT_BINARY_DIR} ${python})
    add_test(NAME docs COMMAND ${examples})
    add_test(NAME docs.gpu COMMAND ${examples} --gpu)
    set_property(TEST docs docs.gpu PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
    set_property(TEST docs.gpu PROPERTY SKIP_RETURN_CODE 77)
endif()
