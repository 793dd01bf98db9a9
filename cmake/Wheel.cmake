# What the wheel holds beyond the installed tree, which pip puts at the root of its environment.

install(FILES python/coexec_triton.pth DESTINATION "${SKBUILD_PLATLIB_DIR}")
if(COEXEC_NOTICES)
  install(DIRECTORY "${COEXEC_NOTICES}/" DESTINATION "${SKBUILD_METADATA_DIR}/licenses")
endif()
# A static worker could not load the machine's HIP runtime, so this one replaces it.
if(COEXEC_WORKER)
  install(CODE "file(REMOVE \"\${CMAKE_INSTALL_PREFIX}/bin/coexec-tune-worker\")")
  install(PROGRAMS "${COEXEC_WORKER}" DESTINATION bin)
endif()
