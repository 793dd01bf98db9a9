coexec_program(coexec-measure USES TuneRun SOURCES Effects.cpp Main.cpp Origins.cpp Rounding.cpp)
