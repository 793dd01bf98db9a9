coexec_program(coexec-tune USES TuneRun SOURCES
  CompareCommand.cpp DoctorCommand.cpp GpuCommands.cpp HistoryPage.cpp InitCommand.cpp
  Main.cpp Options.cpp RunCommand.cpp StandingsView.cpp StoreCommands.cpp Table.cpp)
add_dependencies(coexec-tune coexec-cc coexec-tune-worker)
if(TARGET CoExec)
  add_dependencies(coexec-tune CoExec)
endif()
