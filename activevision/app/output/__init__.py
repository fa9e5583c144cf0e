"""What leaves the program: words, JSON, events, reports and recordings."""
