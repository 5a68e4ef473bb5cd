"""What `remember=` does for both adapters: recalling before each user turn, and adding after it."""
