cmake_minimum_required(VERSION 3.25)
project(kernfit VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Says what CUDA kernels need, and whether they will launch")

option(KERNFIT_TESTS "Build the tests" OFF)
option(KERNFIT_FUZZ "Build the fuzzer; the fuzz preset sets its flags" OFF)
option(KERNFIT_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KERNFIT_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers
                      -ffunction-sections -fdata-sections)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang 19 reports a deprecated call inside libstdc++ 12's own stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Its -Wshadow also objects to scoped enumerators.
  add_compile_options(-Wno-shadow)
endif()

include(cmake/Libraries.cmake)
add_subdirectory(src)
include(cmake/Install.cmake)
if(KERNFIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KERNFIT_TESTS OR KERNFIT_FUZZ)
  add_subdirectory(fuzz)
endif()
