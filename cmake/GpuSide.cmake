# The probe and the worker. They run where the GPU is, so they hold no LLVM and load CUDA at run time.
include(${CMAKE_CURRENT_LIST_DIR}/CudaHeaders.cmake)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${KERNFIT_CUDA_INCLUDE_DIRS})

file(GLOB gpu_side_sources CONFIGURE_DEPENDS probe/*.cpp worker/*.cpp)
list(FILTER gpu_side_sources EXCLUDE REGEX "/(injection|main).cpp$")
add_library(kernfit_gpu_side STATIC ${gpu_side_sources})
target_include_directories(kernfit_gpu_side PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kernfit_gpu_side PRIVATE cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

# They are loaded into programs that have no sanitizer's runtime.
target_compile_options(kernfit_gpu_side PRIVATE -fno-sanitize=thread)

add_library(kernfit_probe MODULE probe/injection.cpp)
add_executable(kernfit_worker worker/main.cpp)
set_target_properties(kernfit_gpu_side kernfit_worker PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_target_properties(kernfit_probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_target_properties(kernfit_worker PROPERTIES OUTPUT_NAME kernfit-worker)
foreach(target kernfit_probe kernfit_worker)
  target_link_libraries(${target} PRIVATE kernfit_gpu_side cuda_headers)
  target_compile_options(${target} PRIVATE -fno-sanitize=thread)
  target_link_options(${target} PRIVATE -fno-sanitize=thread -static-libstdc++ -static-libgcc
                      -Wl,--gc-sections,--as-needed)
endforeach()
# Its C++ library must not meet the program's, and its exit handler and thread outlive any dlclose.
target_link_options(kernfit_probe PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/probe/exports.map
                    -Wl,-z,nodelete)

add_dependencies(kernfit_probe kernfit_worker)
add_dependencies(kernfit kernfit_probe)
