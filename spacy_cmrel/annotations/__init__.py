"""Entities, triplets, records and schemas, and their dict form."""
