"""The subcommands. Each is loaded only when it is run."""
