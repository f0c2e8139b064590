"""Readers that turn files and downloads into a Dataset."""
