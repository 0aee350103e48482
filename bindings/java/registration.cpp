// The JVM finds a native method by a symbol that spells its package. That fails once a build tool
// has relocated the jar's classes, so NativeLoader binds each method itself, through bind().

#include <jni.h>

#include <map>
#include <string>
#include <string_view>

#include "bindings/java/arrays.hpp"
#include "swig_functions.inc"

namespace covey::java {
namespace {

constexpr jint kJniVersion = JNI_VERSION_1_8;

// Returns the function that SWIG wrote for a method of io.covey.NativeJNI, or null.
void* function_for(std::string_view method) {
  static const std::map<std::string_view, void*> functions{
#include "swig_names.inc"
  };
  const auto found = functions.find(method);
  return found != functions.end() ? found->second : nullptr;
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

// NativeLoader puts its own name in a system property while it loads this library.
jclass find_loader(JNIEnv* env) {
  jclass system = env->FindClass("java/lang/System");
  jmethodID get =
      env->GetStaticMethodID(system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
  auto* name = static_cast<jstring>(
      env->CallStaticObjectMethod(system, get, env->NewStringUTF("covey.loader")));
  if (env->ExceptionCheck() == JNI_TRUE || name == nullptr) {
    return nullptr;
  }
  const char* text = env->GetStringUTFChars(name, nullptr);
  jclass loader = env->FindClass(text);
  env->ReleaseStringUTFChars(name, text);
  return loader;
}

}  // namespace
}  // namespace covey::java

JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  using namespace covey::java;
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), kJniVersion) != JNI_OK) {
    return JNI_ERR;
  }
  jclass loader = find_loader(env);
  return loader != nullptr && register_method(env, loader, "bind", "(Ljava/lang/Class;[B[B)Z",
                                              reinterpret_cast<void*>(&bind))
             ? kJniVersion
             : JNI_ERR;
}
