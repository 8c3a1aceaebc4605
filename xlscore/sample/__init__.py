"""What is learned from: the outcome, the costs, the characteristics and their bins."""
