"""Movies, users and ratings, as records, as a Dataset and as arrays."""
