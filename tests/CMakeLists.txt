find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# The tests use nvcc's own headers, wherever a wrapper on PATH leads.
find_program(NVCC nvcc HINTS ENV PATH REQUIRED)
execute_process(COMMAND ${NVCC} --dryrun -c probe.cu ERROR_VARIABLE nvcc_steps)
string(REGEX MATCH "INCLUDES=\"-I([^\"]+)\"" unused "${nvcc_steps}")
find_path(CUDA_HEADERS cuda_occupancy.h HINTS ${CMAKE_MATCH_1} REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS */*.cpp)
add_executable(kernfit_tests ${test_sources})
add_dependencies(kernfit_tests kernfit)
target_include_directories(kernfit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(kernfit_tests SYSTEM PRIVATE ${CUDA_HEADERS})
target_link_libraries(kernfit_tests PRIVATE kernfit_cli llvm_parts GTest::gmock_main rapidcheck)
target_compile_definitions(kernfit_tests PRIVATE KERNFIT_ROOT="${PROJECT_SOURCE_DIR}"
                                                 CUDA_HEADERS="${CUDA_HEADERS}"
                                                 KERNFIT_PROGRAM="$<TARGET_FILE:kernfit>")
if(NOT MSVC)
  target_compile_options(kernfit_tests PRIVATE -O0)
endif()

include(GoogleTest)
gtest_discover_tests(kernfit_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 300)

# It needs a GPU to run; building it keeps it compiling and linted.
add_library(record_shapes OBJECT cases/h100/record_shapes.cpp)
target_include_directories(record_shapes SYSTEM PRIVATE ${CUDA_HEADERS})

add_executable(tuned_page cases/pages/tuned.cpp)
target_link_libraries(tuned_page PRIVATE kernfit_render llvm_parts)

# These drive a browser, shells and installers as a user would.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB scripted_tests CONFIGURE_DEPENDS scripted/*_test.py)
foreach(script IN LISTS scripted_tests)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME scripted.${name} COMMAND Python3::Interpreter ${script} -v)
  set_tests_properties(scripted.${name} PROPERTIES ENVIRONMENT KERNFIT_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 1200)
endforeach()

add_subdirectory(cases/gpu)
