"""The models. Each holds parameters for movies and none for users."""
