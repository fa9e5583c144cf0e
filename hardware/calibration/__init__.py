"""What a camera measures about itself from the scene alone."""
