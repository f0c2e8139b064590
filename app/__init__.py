"""The Matinee service: its store, HTTP API, pages and command line."""
