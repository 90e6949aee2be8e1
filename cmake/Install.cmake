# Everything is found relative to the program, so an installed tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS kernfit EXPORT kernfit DESTINATION bin)
install(TARGETS kernfit_probe kernfit_worker DESTINATION lib/kernfit)
install(EXPORT kernfit NAMESPACE kernfit:: FILE kernfit-targets.cmake DESTINATION lib/cmake/kernfit)
write_basic_package_version_file(kernfit-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/kernfit-config.cmake ${PROJECT_BINARY_DIR}/kernfit-config-version.cmake
        DESTINATION lib/cmake/kernfit)

install(FILES src/completion/kernfit.bash DESTINATION share/bash-completion/completions RENAME kernfit)
install(FILES src/completion/kernfit.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh looks in the first under /usr, and every zsh in the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES src/completion/kernfit.zsh DESTINATION share/zsh/${folder} RENAME _kernfit)
endforeach()
install(FILES README.md DESTINATION share/doc/kernfit)
install(DIRECTORY docs DESTINATION share/doc/kernfit)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_VENDOR kernfit)
set(CPACK_PACKAGE_CONTACT kernfit)
set(CPACK_PACKAGE_DESCRIPTION "It reads binaries, build logs and sources, names the function or variable to blame,
and compares builds.")
string(TOLOWER kernfit-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
