"""One module for each command. The command line imports them only when they run."""
