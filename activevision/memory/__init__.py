"""What has been seen: how finely each direction, and which things. Every value is immutable."""
