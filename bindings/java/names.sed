# Pairs the name of each native method with SWIG's function for it, for registration.cpp.
/JNICALL Java_io_covey_NativeJNI_/!d
s/.*JNICALL (\w+)\(.*/\1/
h
s/Java_io_covey_NativeJNI_//
# JNI spells an underscore as _1.
s/_1/_/g
G
s/(.*)\n(.*)/{"\1", reinterpret_cast<void*>(\2)},/w swig_names.inc
