// The JVM finds a native method by a symbol that spells its package. That fails once a build tool
// has relocated the jar's classes, so NativeLoader binds each method itself, through bind().

#include <dlfcn.h>
#include <jni.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "bindings/java/arrays.hpp"

namespace covey::java {
namespace {

constexpr jint kJniVersion = JNI_VERSION_1_8;

Dl_info this_library() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&this_library), &library);
  return library;
}

// Returns the function that SWIG wrote for a method of io.covey.NativeJNI, or null.
void* function_for(std::string_view method) {
  std::string symbol = "Java_io_covey_NativeJNI_";
  for (const char letter : method) {
    symbol += letter == '_' ? "_1" : std::string(1, letter);
  }
  static void* const library = dlopen(this_library().dli_fname, RTLD_NOW | RTLD_NOLOAD);
  return dlsym(library, symbol.c_str());
}

bool register_method(JNIEnv* env, jclass owner, std::string name, std::string signature,
                     void* function) {
  const JNINativeMethod method{name.data(), signature.data(), function};
  return function != nullptr && env->RegisterNatives(owner, &method, 1) == JNI_OK;
}

jboolean bind(JNIEnv* env, jclass /*loader*/, jclass owner, jbyteArray name, jbyteArray signature) {
  const std::string method = Bytes().copy(env, name);
  return static_cast<jboolean>(
      register_method(env, owner, method, Bytes().copy(env, signature), function_for(method)));
}

// NativeLoader ends the name of the library's file with "-", its own class's name and ".so".
std::string loader_class() {
  const std::string file = this_library().dli_fname;
  const std::size_t begin = file.rfind('-') + 1;
  std::string name = file.substr(begin, file.rfind('.') - begin);
  std::ranges::replace(name, '.', '/');
  return name;
}

}  // namespace
}  // namespace covey::java

JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  using namespace covey::java;
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), kJniVersion) != JNI_OK) {
    return JNI_ERR;
  }
  jclass loader = env->FindClass(loader_class().c_str());
  return loader != nullptr && register_method(env, loader, "bind", "(Ljava/lang/Class;[B[B)Z",
                                              reinterpret_cast<void*>(&bind))
             ? kJniVersion
             : JNI_ERR;
}
