# The installed tree, and its .deb and tarball.

# The layout is fixed and matches the build directory's, since the tools find the libraries at ../lib.
if(TARGET CoExec)
  install(TARGETS CoExec LIBRARY DESTINATION lib)
endif()
install(TARGETS CoExecPreload CoExecRecord LIBRARY DESTINATION lib)
foreach(tool IN LISTS COEXEC_TOOLS)
  # For a libLLVM outside the loader's path.
  set_target_properties(coexec-${tool} PROPERTIES INSTALL_RPATH_USE_LINK_PATH TRUE)
  install(TARGETS coexec-${tool} RUNTIME DESTINATION bin)
endforeach()
if(SKBUILD) # pip puts the rest at the root of its environment.
  install(FILES python/coexec_triton.pth DESTINATION "${SKBUILD_PLATLIB_DIR}")
endif()
install(FILES include/coexec/attributes.h DESTINATION include/coexec)
install(DIRECTORY examples hip-kernels python DESTINATION share/coexec PATTERN __pycache__ EXCLUDE)
install(FILES README.md CONTRIBUTING.md DESTINATION share/doc/coexec)
install(DIRECTORY docs DESTINATION share/doc/coexec)

include(CMakePackageConfigHelpers)
configure_package_config_file(cmake/CoExecConfig.cmake.in package/CoExecConfig.cmake
                              INSTALL_DESTINATION lib/cmake/CoExec NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/CoExecConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/CoExecEnable.cmake "${PROJECT_BINARY_DIR}/package/CoExecConfig.cmake"
              "${PROJECT_BINARY_DIR}/package/CoExecConfigVersion.cmake"
        DESTINATION lib/cmake/CoExec)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME coexec)
set(CPACK_PACKAGE_CONTACT "The CoExec project")
set(CPACK_PACKAGE_DESCRIPTION
    "A plugin for LLVM ${LLVM_VERSION_MAJOR} that overlaps matrix instructions with other work,\nwith an analyser and a tuner.")
set(CPACK_PACKAGE_FILE_NAME "coexec-${PROJECT_VERSION}-llvm${LLVM_VERSION_MAJOR}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_STRIP_FILES TRUE)
set(CPACK_VERBATIM_VARIABLES TRUE)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS TRUE)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, lld-${LLVM_VERSION_MAJOR}, llvm-${LLVM_VERSION_MAJOR}")
include(CPack)
