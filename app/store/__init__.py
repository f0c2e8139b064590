"""What a home keeps: the database, with the queries of each table, and the folder of models."""
