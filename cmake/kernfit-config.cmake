include(${CMAKE_CURRENT_LIST_DIR}/kernfit-targets.cmake)

# kernfit_check(<target> [TEST] [NAME <name>] [BASELINE <file>] [OPTIONS <option>...])
#
# Runs `kernfit check` on a target, or `kernfit diff` against BASELINE, in each build or as a TEST.
function(kernfit_check target)
  cmake_parse_arguments(PARSE_ARGV 1 given "TEST" "NAME;BASELINE" "OPTIONS")
  if(DEFINED given_UNPARSED_ARGUMENTS OR DEFINED given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "kernfit_check: cannot use '${given_UNPARSED_ARGUMENTS}${given_KEYWORDS_MISSING_VALUES}'. "
                        "It takes <target> [TEST] [NAME <name>] [BASELINE <file>] [OPTIONS <option>...]")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "kernfit_check: '${target}' is not a target")
  endif()
  get_target_property(aliased ${target} ALIASED_TARGET)
  if(aliased)
    set(target ${aliased})
  endif()
  if(NOT DEFINED given_NAME)
    set(given_NAME kernfit_${target})
  endif()

  get_target_property(type ${target} TYPE)
  set(files $<TARGET_FILE:${target}>)
  if(type STREQUAL OBJECT_LIBRARY)
    set(files $<TARGET_OBJECTS:${target}>)
  endif()

  set(command check ${files})
  if(DEFINED given_BASELINE)
    if(type STREQUAL OBJECT_LIBRARY)
      message(FATAL_ERROR "kernfit_check: BASELINE needs the library or program that links '${target}'")
    endif()
    get_filename_component(baseline "${given_BASELINE}" ABSOLUTE)
    set(command diff ${baseline} ${files})
    add_custom_target(${given_NAME}_baseline
                      COMMAND kernfit::kernfit report ${files} --format json --portable -o ${baseline}
                      COMMENT "Saving the baseline of ${target}" VERBATIM)
    add_dependencies(${given_NAME}_baseline ${target})
    if(NOT EXISTS ${baseline})
      message(WARNING "${baseline} is not there yet. Build the target ${given_NAME}_baseline to save it")
    endif()
  endif()

  if(given_TEST)
    add_test(NAME ${given_NAME} COMMAND kernfit::kernfit ${command} ${given_OPTIONS}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_EXPAND_LISTS)
  else()
    # It runs in every build, as only kernfit knows which files its verdict rests on.
    add_custom_target(${given_NAME} ALL COMMAND kernfit::kernfit ${command} ${given_OPTIONS}
                      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMENT "Checking the kernels of ${target}"
                      COMMAND_EXPAND_LISTS VERBATIM)
    add_dependencies(${given_NAME} ${target})
  endif()
endfunction()
