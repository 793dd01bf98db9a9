# The package starts llc itself, without the runtime that a sanitized plugin needs.
if(NOT COEXEC_SANITIZE)
  coexec_script_test(triton/test_wheels)
  coexec_script_test(triton/measure/test_helper)
endif()
