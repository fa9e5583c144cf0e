"""From a rig or scenario file to running cameras."""
