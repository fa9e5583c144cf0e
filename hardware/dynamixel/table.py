"""The control table that the X series shares with the MX series under Protocol 2.0."""

from typing import NamedTuple


class Register(NamedTuple):
    address: int
    size: int


MODEL_NUMBER = Register(0, 2)
DRIVE_MODE = Register(10, 1)
OPERATING_MODE = Register(11, 1)
MAX_POSITION = Register(48, 4)
MIN_POSITION = Register(52, 4)
TORQUE_ENABLE = Register(64, 1)
PROFILE_ACCELERATION = Register(108, 4)
PROFILE_VELOCITY = Register(112, 4)
GOAL_POSITION = Register(116, 4)
PRESENT_POSITION = Register(132, 4)

MODELS = frozenset({30, 311, 321, *range(1000, 1400)})
POSITION_MODE, TIME_BASED = 3, 0b100
TICKS, MIDDLE = 4096, 2048
TICK_DEG = 360 / TICKS
VELOCITY_UNIT_DEG_S, ACCELERATION_UNIT_DEG_S2 = 0.229 * 6, 214.577 / 10
ALERT = 0x80  # in a reply's error byte: the servo has shut itself down
