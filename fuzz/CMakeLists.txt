# Every build with tests compiles it, so that it is linted. The fuzz preset also links it.
add_library(kernfit_parsers OBJECT parsers.cpp)
target_link_libraries(kernfit_parsers PUBLIC kernfit_analyze kernfit_load kernfit_render)
if(KERNFIT_FUZZ)
  # Only these parts of search/ read text, and the rest would only slow the build.
  set(source_readers body.cpp declaration.cpp macros.cpp source_file.cpp tokens.cpp)
  list(TRANSFORM source_readers PREPEND ../src/search/)
  add_executable(kernfit_fuzz ${source_readers} ../src/probe/cubin_symbols.cpp)
  target_link_libraries(kernfit_fuzz PRIVATE kernfit_parsers)
  target_link_options(kernfit_fuzz PRIVATE -fsanitize=fuzzer)
  target_compile_options(kernfit_support PRIVATE -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unchecked.txt)
endif()
