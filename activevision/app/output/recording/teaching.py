"""A scenario's taught targets are stored nowhere, so its recordings carry the scenario."""

from activevision.app.output.recording.codec import Json
from activevision.app.rigs.choice import Rig, VirtualRig
from activevision.app.rigs.scenario_file import Scenario
from activevision.app.rigs.simulation import Simulation
from activevision.recognition.exemplar.model import Exemplar


def lessons_of(rig: Rig) -> Json:
    """What to add to a recording's header."""
    if isinstance(rig, VirtualRig) and rig.simulation and rig.simulation.scenario.taught:
        return {"scenario": rig.simulation.scenario.model_dump(mode="json", exclude_defaults=True)}
    return {}


def taught_in(header: Json, name: str) -> Exemplar | None:
    scenario = Scenario.model_validate(header.get("scenario", {}))
    return Simulation(scenario).teacher(name) if name in scenario.taught else None
