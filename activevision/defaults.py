"""What is assumed where nobody has said otherwise. It imports nothing, so that `--help` can use it."""

CONFIDENCE = 0.92
USUAL_RANGE_M = 3.2  # for other cameras, when only one camera's direction is known
UNKNOWN_SIZE_M = 0.3  # of a thing that is known only by its motion
