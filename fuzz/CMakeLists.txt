# Every build with tests compiles it, so that it is linted. The fuzz preset also links it.
add_library(kernfit_parsers OBJECT parsers.cpp)
target_link_libraries(kernfit_parsers PUBLIC kernfit_analyze kernfit_load kernfit_render)
if(KERNFIT_FUZZ)
  add_executable(kernfit_fuzz)
  target_link_libraries(kernfit_fuzz PRIVATE kernfit_parsers)
  target_link_options(kernfit_fuzz PRIVATE -fsanitize=fuzzer)
endif()
