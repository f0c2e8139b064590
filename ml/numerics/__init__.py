"""Compiled loops, parallel blocks and linear algebra."""
