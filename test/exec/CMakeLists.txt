# A user's build would not load the runtime that sanitized programs need first.
if(NOT COEXEC_SANITIZE)
  foreach(name builds exec frameworks hiprtc)
    coexec_script_test(exec/test_${name})
  endforeach()
endif()
