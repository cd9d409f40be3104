"""The statistics that give a new call its risk. Nothing here touches the database."""
