"""The `tea-perception` command."""
