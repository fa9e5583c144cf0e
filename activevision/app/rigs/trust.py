"""Decides which calibration each camera runs with, and which further cameras may be used at all."""

import logging
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from activevision.app.rigs.placement import Described
from activevision.errors import InputError
from activevision.geometry.region import Region
from activevision.hardware.calibration.agreement import Mounted, mounts_agree
from activevision.hardware.calibration.camera import behaves_as
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.calibration.rig import Misdescribed
from activevision.hardware.unit import Unit
from activevision.runtime.clock import first_error
from activevision.runtime.system import together

log = logging.getLogger(__name__)
Calibrations = dict[str, Calibration]


@dataclass(frozen=True)
class Trust:
    units: Sequence[Unit]
    described: Described
    stored: Mapping[str, Calibration]
    checked: Container[str]  # whose stated mounts an earlier run's pictures bore out
    zones: Sequence[Region]  # not to be looked at
    calibrate: Callable[[], Awaitable[Calibrations]]
    region: Callable[[Calibration], Region]  # from the first camera's

    async def settle(self) -> Calibrations:
        """A camera that is left out is missing from the result. The first never is."""
        found = await together(self._on_its_own, self.units)
        known = {unit.settings.name: each for unit, each in zip(self.units, found, strict=True) if each}
        first, *further = names = [unit.settings.name for unit in self.units]
        due = len(known) < len(names) or not all(n in self.stored or self._stated(n) for n in further)
        verdicts: dict[str, bool | None] = {}
        if not due:
            verdicts = await self._verdicts(known, further)
            for name in (name for name, verdict in verdicts.items() if verdict is False):
                if self.zones:
                    raise Misdescribed(
                        f"the pictures of {first!r} and {name!r} disagree with their places and mounts;"
                        " run `activevision calibrate`, which a run with no-look zones does not do itself"
                    )
                log.warning("The pictures of %r and %r disagree with their places and mounts.", first, name)
            # A calibration's sweep sees more than the check did.
            unproven = [
                n for n in verdicts if verdicts[n] is None and n not in self.stored and not self.zones
            ]
            due = False in verdicts.values() or bool(unproven)
        if due and (fresh := await self._calibrated(first in known)):
            known, verdicts = fresh, {name: True for name in further if fresh[name].mount}
        verdicts |= await self._verdicts(known, [name for name in further if name not in verdicts])
        for name in further:
            if name not in verdicts:
                log.warning(
                    "Camera %r is not used: its place is unknown. Run `activevision calibrate --baseline-m`.",
                    name,
                )
            elif not verdicts[name]:
                log.warning(
                    "Camera %r is not used: the pictures do not bear out its place and mount. Point it and"
                    " %r at the same lit things, and run `activevision calibrate`.",
                    name,
                    first,
                )
        return {name: known[name] for name in names if name == first or verdicts.get(name)}

    def _stated(self, name: str) -> bool:
        """Whether the file says where it is and how it faces."""
        table, first = self.described[name][0], self.described[self.units[0].settings.name][0]
        return bool(table.position_m and table.mount_deg and first.position_m)

    async def _on_its_own(self, unit: Unit) -> Calibration | None:
        if unit.compass and self.zones:
            raise InputError(
                f"camera {unit.settings.name!r} reports no position, so it cannot honour"
                f" [[no_look]]; remove that"
            )
        if unit.settings.name in self.stored and not unit.compass:
            return self.stored[unit.settings.name]
        nominal, unchecked = unit.nominal(), self.zones or unit.compass or not unit.steering.moves
        return nominal if nominal and (unchecked or await behaves_as(unit, nominal)) else None

    async def _calibrated(self, dispensable: bool) -> Calibrations | None:
        try:
            if self.zones:
                raise InputError(
                    "the cameras need calibrating, which would look into the no-look zones;"
                    " run `activevision calibrate`"
                )
            log.info("Calibrating the cameras from the scene, once; it takes about a minute.")
            return await self.calibrate()
        except* InputError as errors:
            if not dispensable or errors.subgroup(Misdescribed):
                raise
            log.warning("%s.", first_error(errors))
        return None

    async def _verdicts(self, known: Calibrations, names: Container[str]) -> dict[str, bool | None]:
        """For those that have a mount. Where the pictures cannot tell, one that they once bore out stands."""
        first = Mounted(self.units[0], known[self.units[0].settings.name])
        others = {
            name: Mounted(unit, known[name])
            for unit in self.units[1:]
            if (name := unit.settings.name) in names
            and name in known
            and (known[name].mount or self._stated(name))
            and not (unit.compass or first.unit.compass)
        }
        if not others:
            return {}
        verdicts = await mounts_agree(first, [*others.values()], self.region(first.calibration), self.zones)
        return {
            name: True if verdict is None and (known[name].mount or name in self.checked) else verdict
            for name, verdict in verdicts.items()
        }
