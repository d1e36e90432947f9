/* Declares a stand-in for a function of the C library. CMakeLists.txt finds these by name. */
#ifndef POWER_WRAP_H
#define POWER_WRAP_H

#define WRAP(result, name, ...)                                                                    \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                      \
    result wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                   \
    result wrapped_##name(__VA_ARGS__)

#endif
