# The installed headers, library, programs and CMake package.

include(CMakePackageConfigHelpers)

set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/quest/include)
install(FILES quest/include/quest.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY quest/include/ ${quest_generated}/quest/include/ DESTINATION ${header_dir} FILES_MATCHING PATTERN *.h)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(TARGETS QuEST EXPORT QuESTTargets)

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
    install(TARGETS ${programs})
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/QuEST)
set(package ${PROJECT_BINARY_DIR}/package/${quest_library_name})
get_target_property(quest_library_type QuEST TYPE)
configure_package_config_file(cmake/QuESTConfig.cmake.in ${package}Config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(${package}ConfigVersion.cmake
    VERSION ${QUEST_API_VERSION} COMPATIBILITY AnyNewerVersion)
install(FILES ${package}Config.cmake ${package}ConfigVersion.cmake DESTINATION ${package_dir})
install(EXPORT QuESTTargets NAMESPACE QuEST:: FILE ${quest_library_name}Targets.cmake DESTINATION ${package_dir})
