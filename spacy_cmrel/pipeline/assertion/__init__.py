"""Whether a text affirms, denies, doubts or supposes an entity, or gives it to a relative."""
