"""The subcommands of `pplbench`."""
