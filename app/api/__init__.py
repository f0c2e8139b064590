"""The HTTP API: a module for each resource, with its routes and the requests that they take."""
