"""How records look in a notebook. All stored text is escaped here."""
