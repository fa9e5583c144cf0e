"""Finds a hammer in the simulated workshop. Pass rig="rig.toml" for your own cameras."""

import activevision

result = activevision.find_object("hammer")
for found in result.objects:
    print(f"{result.target} at {found.position_m}, probability {found.probability:.2f}")
