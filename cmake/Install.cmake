# `cmake --install`, the tarball and the deb hold the executable, the library, its header, the
# manual, and the files with which pkg-config and CMake find the library.

if(COVEY_DEB)
  set(CMAKE_INSTALL_LIBDIR lib/${CMAKE_LIBRARY_ARCHITECTURE})
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Covey)

install(TARGETS covey_cli)
install(TARGETS covey EXPORT Covey INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES capi/include/covey.h TYPE INCLUDE)
install(FILES ${COVEY_NOTICES} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/covey)

# The manual keeps its place beside what it links to.
set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/covey)
install(DIRECTORY docs examples DESTINATION ${manual} PATTERN __pycache__ EXCLUDE)
install(FILES CHANGELOG.md DESTINATION ${manual})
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
