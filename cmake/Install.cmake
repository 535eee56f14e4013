# What is installed, in the components Runtime, Development and Documentation; and the archive of it all.

include(CMakePackageConfigHelpers)

install(FILES quest/include/quest.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT Development)
install(DIRECTORY quest/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/quest/include
    COMPONENT Development FILES_MATCHING PATTERN *.h)
install(FILES ${quest_generated}/quest_config.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/quest/include COMPONENT Development)
install(TARGETS QuEST EXPORT QuESTTargets
    LIBRARY COMPONENT Runtime NAMELINK_COMPONENT Development
    ARCHIVE COMPONENT Development)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT Runtime)
if(PROJECT_IS_TOP_LEVEL)
    install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT Documentation
        PATTERN __pycache__ EXCLUDE)
endif()

set(programs "")
if(TARGET quest)
    list(APPEND programs quest)
endif()
if(QUEST_INSTALL_BINARIES)
    list(APPEND programs ${quest_optional_programs})
endif()
if(programs)
    # Programs find the library wherever the prefix is moved.
    file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET ${programs} APPEND PROPERTY INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_library})
    set_property(TARGET ${programs} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${programs} COMPONENT Runtime)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/QuEST)
set(package ${PROJECT_BINARY_DIR}/package/${quest_library_name})
get_target_property(quest_library_type QuEST TYPE)
configure_package_config_file(cmake/QuESTConfig.cmake.in ${package}Config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(${package}ConfigVersion.cmake
    VERSION ${QUEST_API_VERSION} COMPATIBILITY AnyNewerVersion)
install(FILES ${package}Config.cmake ${package}ConfigVersion.cmake DESTINATION ${package_dir} COMPONENT Development)
install(EXPORT QuESTTargets NAMESPACE QuEST:: FILE ${quest_library_name}Targets.cmake DESTINATION ${package_dir}
    COMPONENT Development)

include(cmake/PkgConfig.cmake)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_PACKAGE_FILE_NAME warpquest-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_PACKAGE_VENDOR "The WarpQuEST authors")
    set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
    set(CPACK_STRIP_FILES ON)
    set(CPACK_VERBATIM_VARIABLES ON)
    include(CPack)
    # CPack's source archive would take in every build folder. `git archive` makes a clean one.
    file(REMOVE ${CPACK_SOURCE_OUTPUT_CONFIG_FILE})
endif()
