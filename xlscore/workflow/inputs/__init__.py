"""What a use case starts from: its options, its tables and its card."""
