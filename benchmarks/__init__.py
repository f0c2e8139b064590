"""Matinee measured beside its peers. Each script prints the tables that docs/ holds."""
