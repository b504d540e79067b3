"""A knowledge graph of many documents: merging it, and writing it for Neo4j or a browser."""
