"""Work on a whole namespace or store: expiring, and changing the embedder."""
