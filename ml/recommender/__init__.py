"""A trained model, what it can be asked, and how it is saved."""
