"""The database: its tables, and the queries of each."""
