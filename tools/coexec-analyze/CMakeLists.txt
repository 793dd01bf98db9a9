# The page's three sources become one string in the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.css page/page.html page/page.js)
file(READ page/page.css style)
file(READ page/page.js script)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(page/PageTemplate.h.in PageTemplate.h @ONLY)

coexec_program(coexec-analyze USES Analyze SOURCES
  Build.cpp ComparisonView.cpp FindingsView.cpp JsonView.cpp Lanes.cpp Main.cpp MeasuredView.cpp
  PageView.cpp SummaryView.cpp Text.cpp TimelineView.cpp TraceView.cpp)
target_include_directories(coexec-analyze SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
