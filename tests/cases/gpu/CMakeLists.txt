# A driver and a program that let `run` and `tune` be tested without a GPU.
add_library(fake_driver SHARED fake_driver.cpp)
target_link_libraries(fake_driver PRIVATE cuda_headers)
target_compile_options(fake_driver PRIVATE -fno-sanitize=thread)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

configure_file(app.cu app.cu COPYONLY)
add_custom_command(OUTPUT app DEPENDS app.cu fake_driver VERBATIM
                   COMMAND ${NVCC} -arch=sm_90 -no-compress ${CMAKE_CURRENT_SOURCE_DIR}/app.cu -o app
                           -L${CMAKE_CURRENT_BINARY_DIR} -lcuda)
add_custom_target(fake_station DEPENDS app)
add_dependencies(kernfit_tests fake_station)
target_link_libraries(kernfit_tests PRIVATE cuda_headers)
set_property(SOURCE ../../harness/stations.cpp ../../cli/tune_test.cpp TARGET_DIRECTORY kernfit_tests
             PROPERTY COMPILE_DEFINITIONS FAKE_STATION="${CMAKE_CURRENT_BINARY_DIR}")
