"""What the draws say, and whether to believe them."""
