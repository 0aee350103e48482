# What the subcommands share.
covey_library(cli_kit
  SOURCES alarm.cpp command.cpp connection.cpp exit.cpp help.cpp input.cpp output.cpp
          parser.cpp progress.cpp table.cpp
  USES covey_admin covey_runtime_client CLI11::CLI11)
