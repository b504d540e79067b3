"""The component `cmrel_linker`."""
