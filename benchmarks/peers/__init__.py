"""What Matinee is measured against."""
