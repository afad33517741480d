"""Chainwatch's window. It shows and asks; `core` computes."""
