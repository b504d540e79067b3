"""The component `cmrel_sections`."""
