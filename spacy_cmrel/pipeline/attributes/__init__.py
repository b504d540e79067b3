"""The component `cmrel_attributes`."""
