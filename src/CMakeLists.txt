# One target for each folder. scripts/check_layers.py holds the includes to the same order.
function(layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main.cpp$")
  add_library(kernfit_${name} STATIC ${sources})
  target_include_directories(kernfit_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(kernfit_${name} ${ARGN})
endfunction()

layer(support PRIVATE llvm_parts fmt::fmt-header-only text_formats)
layer(model PUBLIC kernfit_support)
layer(read PUBLIC kernfit_model PRIVATE llvm_parts compression regex text_formats)
layer(analyze PUBLIC kernfit_model)
layer(toolkit PUBLIC kernfit_model PRIVATE llvm_parts)
layer(load PUBLIC kernfit_read kernfit_toolkit PRIVATE llvm_parts archives)
layer(search PUBLIC kernfit_analyze kernfit_load PRIVATE llvm_parts)
layer(gpu PUBLIC kernfit_toolkit PRIVATE llvm_parts)
layer(tune PUBLIC kernfit_search kernfit_gpu kernfit_gpu_side)
layer(render PUBLIC kernfit_model PRIVATE llvm_parts)
layer(cli PUBLIC kernfit_tune kernfit_analyze kernfit_load kernfit_search kernfit_render PRIVATE llvm_parts CLI11::CLI11)
target_compile_definitions(kernfit_cli PRIVATE KERNFIT_VERSION="${PROJECT_VERSION}")

file(GLOB embedded_files CONFIGURE_DEPENDS web/* completion/*)
add_custom_command(OUTPUT embedded.cpp DEPENDS ${embedded_files} ../cmake/Embed.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DSOURCES=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=embedded.cpp
                           -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
target_sources(kernfit_render PRIVATE embedded.cpp)

add_executable(kernfit cli/main.cpp)
target_link_libraries(kernfit PRIVATE kernfit_cli)
if(LINUX)
  # Relocating LLVM's tables at start-up would take 8% of a run on a small cubin, hence -no-pie.
  target_link_options(kernfit PRIVATE -no-pie -static-libstdc++ -static-libgcc -Wl,--gc-sections,--as-needed)
endif()

include(../cmake/GpuSide.cmake)
