"""`activevision scenario`."""

from functools import partial
from pathlib import Path

from activevision.app.recognisers import load_recogniser
from activevision.app.rigs.scenario_file import Scenario, built_in_scenarios, read_scenario
from activevision.app.rigs.simulation import Simulation
from activevision.app.targets import canonical
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import SearchResult
from activevision.behaviours.sensing import open_system
from activevision.bench.judging import failures
from activevision.errors import InputError
from activevision.runtime import clock
from activevision.runtime.system import alongside
from activevision.vision.pictures import files_in


def play(scenario: Scenario) -> list[tuple[SearchResult, list[str]]]:
    """Each search's result, and how it fell short. The system keeps running between searches."""
    simulation = Simulation(scenario)
    recognisers = [
        load_recogniser(step.target, step.detector, simulation.teacher) for step in scenario.search
    ]

    async def main(compute: clock.Compute) -> list[tuple[SearchResult, list[str]]]:
        outcomes = []
        async with open_system(
            simulation.rig.head, compute, [zone.region() for zone in scenario.no_look]
        ) as system:
            for number, (step, recogniser) in enumerate(zip(scenario.search, recognisers, strict=True), 1):
                request = Request(
                    [recogniser], simulation.rig.region, step.all, step.timeout_s, confidence=step.confidence
                )
                async with alongside(partial(simulation.play, number)):
                    (result,) = await find_objects(system, request)
                things = [
                    t
                    for t in simulation.world.scene.things
                    if t.present and canonical(t.kind) == result.target
                ]
                outcomes.append((result, failures(result, step.expect, things)))
        return outcomes

    return clock.run(main, scenario.seed)


def run(paths: list[Path], seed: int | None) -> int:
    paths = [file for path in paths for file in (files_in([path], (".toml",)) if path.is_dir() else [path])]
    scenarios = {path: read_scenario(path) for path in paths or built_in_scenarios()}
    if idle := [path for path, scenario in scenarios.items() if not scenario.search]:
        raise InputError(f"{idle[0]} has nothing to run; add a [[search]] with a target")
    failed = 0
    for path, scenario in scenarios.items():
        outcomes = play(scenario if seed is None else scenario.model_copy(update={"seed": seed}))
        faults = [f"search {n}: {fault}" for n, (_, faults) in enumerate(outcomes, 1) for fault in faults]
        story = ", ".join(f"{result.status} in {result.saccades} saccades" for result, _ in outcomes)
        print(f"{'FAIL' if faults else 'ok  '} {path.stem}: {'; '.join(faults) or story}", flush=True)
        failed += bool(faults)
    print(f"{len(scenarios) - failed} passed, {failed} failed")
    return 1 if failed else 0
