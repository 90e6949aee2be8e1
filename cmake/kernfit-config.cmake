include(${CMAKE_CURRENT_LIST_DIR}/kernfit-targets.cmake)
