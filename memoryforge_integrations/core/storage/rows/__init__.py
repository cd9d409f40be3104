"""Reading and writing the versioned rows of one branch."""
