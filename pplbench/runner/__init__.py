"""Environments, the child process and its protocol."""
