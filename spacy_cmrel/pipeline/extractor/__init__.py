"""The neural component, `cmrel`."""
