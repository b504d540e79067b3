"""Text decoding, JSON, atomic writes, locks and file discovery."""
