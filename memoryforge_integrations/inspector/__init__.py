"""The web inspector behind `memoryforge ui`. It calls only the package's public API."""
