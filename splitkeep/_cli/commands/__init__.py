"""One file a command. Each turns its flags into one library call, and reports the result."""
