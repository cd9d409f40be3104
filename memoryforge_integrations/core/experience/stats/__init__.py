"""What the failure loop has done, and whether it helps."""
