# The package starts llc itself, without the runtime that a sanitized plugin needs.
if(NOT COEXEC_SANITIZE)
  coexec_script_test(triton/test_wheels)
  coexec_script_test(triton/measure/test_helper)
  set_tests_properties(triton/test_wheels PROPERTIES COST 1000) # The longest starts first.
endif()
