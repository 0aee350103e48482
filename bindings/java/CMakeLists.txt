# The target covey_java makes what java/pom.xml puts in the jar: SWIG's classes in sources/, and the
# native library and the server in resources/.

find_package(SWIG 4 QUIET)
covey_require(SWIG_FOUND "SWIG 4")

# The JDK of the javac on PATH. Only its headers are needed, so a headless one will do.
find_program(COVEY_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin)
covey_require(COVEY_JAVAC "a JDK")
file(REAL_PATH ${COVEY_JAVAC} javac)
cmake_path(SET jdk_headers NORMALIZE ${javac}/../../include)

# Java's names for the platform, as in os.name and os.arch.
string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/resources/io/covey/linux-${architecture})
set(classes ${CMAKE_CURRENT_BINARY_DIR}/sources/io/covey)
set(header ${PROJECT_SOURCE_DIR}/capi/include/covey.h)

add_custom_command(
  OUTPUT swig_functions.inc swig_names.inc
         ${classes}/Native.java ${classes}/NativeConstants.java ${classes}/NativeJNI.java
  COMMAND ${SWIG_EXECUTABLE} -Werror -c++ -java -package io.covey -outdir ${classes}
          -o swig_functions.inc -I${PROJECT_SOURCE_DIR}/capi/include
          ${CMAKE_CURRENT_SOURCE_DIR}/covey.i
  COMMAND sed -nE -f ${CMAKE_CURRENT_SOURCE_DIR}/names.sed swig_functions.inc
  # SWIG 4.1 has no pragma for this one.
  COMMAND sed -i "s/^public interface/interface/" ${classes}/NativeConstants.java
  DEPENDS covey.i names.sed ${header}
  VERBATIM)

add_library(covey_jni MODULE registration.cpp swig_functions.inc swig_names.inc)
target_include_directories(covey_jni PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(covey_jni SYSTEM PRIVATE ${jdk_headers} ${jdk_headers}/linux)
target_link_libraries(covey_jni PRIVATE covey_capi)
covey_export_only(covey_jni ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(covey_jni PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # Not ours to lint.

add_custom_command(
  OUTPUT ${bundle}/covey ${bundle}/libcovey_jni.so
  COMMAND ${CMAKE_STRIP} -o ${bundle}/covey $<TARGET_FILE:covey_cli>
  COMMAND ${CMAKE_STRIP} -o ${bundle}/libcovey_jni.so $<TARGET_FILE:covey_jni>
  DEPENDS covey_cli covey_jni)
configure_file(${COVEY_NOTICES} resources/META-INF/THIRD_PARTY_NOTICES COPYONLY)

add_custom_target(covey_java ALL DEPENDS ${bundle}/covey ${bundle}/libcovey_jni.so)
