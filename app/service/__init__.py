"""All that the API and the commands share: opening a home, importing, training and answering."""
