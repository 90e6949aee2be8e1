# A project that kernfit guards. docs/diff.md goes through it.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 86-real 90-real)
project(filters CUDA)

add_library(filters filters.cu)
# It changes no figure, and lets kernfit name lines.
target_compile_options(filters PRIVATE -lineinfo)

find_package(kernfit REQUIRED)
enable_testing()
kernfit_check(filters TEST NAME launches)
kernfit_check(filters TEST NAME unchanged BASELINE baseline.json)
