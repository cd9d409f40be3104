"""What the failure loop stores and returns."""
