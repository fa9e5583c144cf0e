"""How often searches give each kind of right and wrong answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from activevision.bench.settings import Figures
from activevision.planning.answer import Status


@dataclass(frozen=True)
class Answered:
    status: Status
    present: bool  # the room holds the target
    true_finds: Sequence[bool]  # for each thing reported as found, whether it is the target

    @property
    def right(self) -> bool:
        if self.present:
            return self.status == "found" and all(self.true_finds)
        return self.status == "absent"

    @property
    def wrong(self) -> bool:
        return not all(self.true_finds) or (self.present and self.status == "absent")


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def rates(answers: Sequence[Answered]) -> Figures:
    present, lacking = ([each for each in answers if each.present == side] for side in (True, False))
    return {
        "recall": _share([any(each.true_finds) for each in present]),
        "false_found_rate": _share([bool(each.true_finds) for each in lacking]),
        "wrong_absent_rate": _share([each.status == "absent" for each in present]),
        "unsure_rate": _share([each.status == "unsure" for each in answers]),
        "incomplete_rate": _share([each.status == "incomplete" for each in answers]),
        "wrong_rate": _share([each.wrong for each in answers]),
    }
