# A user's build would not load the runtime that a sanitized plugin needs.
if(NOT COEXEC_SANITIZE)
  coexec_script_test(install/test_caches)
  coexec_script_test(install/test_configure)
  coexec_script_test(install/test_install)
endif()
