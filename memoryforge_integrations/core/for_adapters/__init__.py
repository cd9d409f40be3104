"""What the framework adapters need from the core, beyond its public surface."""
