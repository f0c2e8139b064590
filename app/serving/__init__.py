"""What answers questions, shared by the API and the command line."""
