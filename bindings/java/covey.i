// SWIG turns covey.h into the static methods of io.covey.Native, which is private to its package.
//
// A handle is a long, an `out_` parameter is an array of one, and all text is byte[], because JNI's
// own strings are not standard UTF-8.
%module Native

%{
#include "bindings/java/arrays.hpp"
#include "bindings/java/names.hpp"
#include "covey.h"

using namespace covey::java;
%}

%pragma(java) moduleclassmodifiers = "final class"
%pragma(java) jniclassclassmodifiers = "final class"
%pragma(java) jniclasscode = %{
  static {
    NativeLoader.loadLibrary();
  }
%}

%javaconst(1);

// The Java package has no calls for administration.
%rename("$ignore", regextarget=1) "^covey_admin_";

%define JAVA_TYPE(C_TYPE, JNI, JAVA)
%typemap(jni) C_TYPE "JNI"
%typemap(jtype) C_TYPE "JAVA"
%typemap(jstype) C_TYPE "JAVA"
%typemap(javain) C_TYPE "$javainput"
%typemap(javaout) C_TYPE { return $jnicall; }
%typemap(freearg) C_TYPE ""
%enddef

%apply int { int32_t };
%apply long long { int64_t, size_t };

// Handles.

JAVA_TYPE(SWIGTYPE*, jlong, long)
%typemap(in) SWIGTYPE* "$1 = reinterpret_cast<$1_ltype>($input);"
%typemap(out) SWIGTYPE* "$result = reinterpret_cast<jlong>($1);"

// Outputs. A null array is a null pointer.

%define OUTPUT(C_TYPE)
JAVA_TYPE(C_TYPE, jlongArray, long[])
%typemap(in) C_TYPE ($*1_ltype value = 0) "$1 = $input ? &value : nullptr;"
%typemap(argout) C_TYPE "store(jenv, $input, (jlong)value$argnum);"
%enddef

OUTPUT(SWIGTYPE**)
OUTPUT(int32_t*)
OUTPUT(int64_t*)

// Text. A returned string ends at its NUL, unless the function reports a size.

JAVA_TYPE(const char*, jbyteArray, byte[])
%typemap(in) const char* (Bytes bytes) "$1 = bytes.copy(jenv, $input);"
%typemap(out) const char* (size_t text_size = kUntilNul) "$result = to_java(jenv, $1, text_size);"
%typemap(in, numinputs=0) size_t* out_size "$1 = &text_size;"

%define SIZED_TEXT(NAME)
%typemap(in) (const char* NAME, size_t NAME ## _size) (Bytes bytes) %{
  $1 = bytes.copy(jenv, $input);
  $2 = bytes.size();
%}
%enddef

SIZED_TEXT(address)
SIZED_TEXT(after)
SIZED_TEXT(data)
SIZED_TEXT(file)
SIZED_TEXT(id)
SIZED_TEXT(joining)
SIZED_TEXT(json)
SIZED_TEXT(key)
SIZED_TEXT(leaving)
SIZED_TEXT(name)
SIZED_TEXT(path)
SIZED_TEXT(paths)
SIZED_TEXT(root)
SIZED_TEXT(scheme)
SIZED_TEXT(secret)
SIZED_TEXT(value)

// Lists of numbers.

%define NUMBERS(ELEMENT, NAME, COUNT)
JAVA_TYPE(const ELEMENT* NAME, jlongArray, long[])
%typemap(in) (const ELEMENT* NAME, size_t COUNT) (std::vector<ELEMENT> numbers) %{
  numbers = from_java<ELEMENT>(jenv, $input);
  $1 = numbers.data();
  $2 = numbers.size();
%}
%typemap(argout) const ELEMENT* NAME ""
%enddef

NUMBERS(int32_t, servers, server_count)
NUMBERS(int64_t, sessions, session_count)

%include "covey.h"

// This returns a whole listing in one JNI call.
%typemap(out) std::string "$result = to_java(jenv, $1.data(), $1.size());"
JAVA_TYPE(std::string, jbyteArray, byte[])
std::string joined_names(const covey_result* result);
