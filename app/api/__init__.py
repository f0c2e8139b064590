"""The HTTP API. Each module holds one resource: its routes and their schemas."""
