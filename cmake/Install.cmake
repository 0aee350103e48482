# `cmake --install` and the deb: the executable, the library, its header, and the files with which
# pkg-config and CMake find them. The deb also has what runs the server under systemd.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Covey)

install(TARGETS covey_cli)
install(TARGETS covey EXPORT Covey INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES capi/include/covey.h TYPE INCLUDE)
install(FILES ${COVEY_NOTICES} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/covey)

# The manual keeps its place beside what it links to.
set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/covey)
install(DIRECTORY docs DESTINATION ${manual})
install(DIRECTORY packaging/container packaging/monitoring DESTINATION ${manual}/packaging)
foreach(linked capi/include/covey.h core/storage/README.md core/protocol/README.md core/zab/README.md
               tests/compat/suites/curator/races.txt tests/fuzz/README.md)
  cmake_path(GET linked PARENT_PATH directory)
  install(FILES ${linked} DESTINATION ${manual}/${directory})
endforeach()
install(FILES packaging/monitoring/alerts.yml packaging/monitoring/dashboard.json
  DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/covey/monitoring)

install(EXPORT Covey NAMESPACE Covey:: FILE CoveyConfig.cmake DESTINATION ${package_directory})
write_basic_package_version_file(CoveyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/CoveyConfigVersion.cmake DESTINATION ${package_directory})

# Relative to covey.pc itself, so that it holds under any prefix.
file(RELATIVE_PATH include_from_pc
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/covey.pc.in covey.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/covey.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Their paths are absolute, so a plain `cmake --install` leaves them out.
install(FILES packaging/deb/zoo.cfg DESTINATION /etc/covey COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/deb/covey.service DESTINATION /usr/lib/systemd/system
  COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} Covey ALL /
  ${PROJECT_BINARY_DIR} Covey service /)
set(CPACK_PACKAGE_NAME covey)
set(CPACK_PACKAGE_CONTACT "The Covey project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Coordination service for ZooKeeper's clients")
set(CPACK_PACKAGE_DESCRIPTION "The covey server and command, and the C library with its header.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/packaging/deb/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
