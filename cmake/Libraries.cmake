# Every library is linked statically, so that the program runs on a bare machine.
find_package(Threads REQUIRED)
find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config REQUIRED)

# LLVM's CMake package would bring in shared libraries that these parts never call.
function(ask_llvm result)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer NATIVE_COMMAND "${answer}")
  set(${result} ${answer} PARENT_SCOPE)
endfunction()
ask_llvm(llvm_headers --includedir)
ask_llvm(llvm_archives --link-static --libfiles debuginfodwarf object demangle support)

function(static_library target)
  add_library(${target} INTERFACE)
  foreach(name IN LISTS ARGN)
    find_library(${name}_ARCHIVE ${CMAKE_STATIC_LIBRARY_PREFIX}${name}${CMAKE_STATIC_LIBRARY_SUFFIX} REQUIRED)
    target_link_libraries(${target} INTERFACE ${${name}_ARCHIVE})
  endforeach()
endfunction()
static_library(compression zstd lz4 z)
static_library(regex re2)
static_library(archives archive nettle lzma bz2 zstd lz4 z)

add_library(llvm_parts INTERFACE)
target_include_directories(llvm_parts SYSTEM INTERFACE ${llvm_headers})
target_link_libraries(llvm_parts INTERFACE ${llvm_archives} compression Threads::Threads ${CMAKE_DL_LIBS})

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

# Both are used as headers alone; toml++'s own CMake package would link its shared library.
find_path(RAPIDJSON_HEADERS rapidjson/reader.h REQUIRED)
find_path(TOML_HEADERS toml++/toml.h REQUIRED)
add_library(text_formats INTERFACE)
target_include_directories(text_formats SYSTEM INTERFACE ${RAPIDJSON_HEADERS} ${TOML_HEADERS})
