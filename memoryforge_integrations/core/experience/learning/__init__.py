"""What changes lessons: outcomes, teaching, reflection, merges and pruning."""
