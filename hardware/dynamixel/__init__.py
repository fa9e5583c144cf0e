"""Pan-tilt heads of two ROBOTIS Dynamixel servos."""
