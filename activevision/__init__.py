"""Point pan-tilt-zoom cameras at a room and find an object in it."""
