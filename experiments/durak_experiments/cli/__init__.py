"""The `durak` command. Each module parses one command, calls the library and prints."""
