"""Finding the candidates for a search, in SQL or in a copy that the process keeps."""
