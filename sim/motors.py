"""Motors with limits on speed and acceleration."""

import math
from collections import deque


class Axis:
    """A plan of constant-acceleration pieces. The recent past stays readable, for delayed video."""

    def __init__(
        self, position: float, top_speed: float, acceleration: float, braking: float | None = None
    ) -> None:
        self._top_speed, self._acceleration, self._braking = top_speed, acceleration, braking or acceleration
        self._pieces = deque([(0.0, position, 0.0, 0.0)], maxlen=256)  # start, position, speed, acceleration

    def state(self, time_s: float) -> tuple[float, float]:
        """Position and speed."""
        piece = next((piece for piece in reversed(self._pieces) if piece[0] <= time_s), None)
        if piece is None:
            return self._pieces[0][1], 0.0
        start_s, position, speed, acceleration = piece
        elapsed_s = time_s - start_s
        return position + (speed + acceleration * elapsed_s / 2) * elapsed_s, speed + acceleration * elapsed_s

    def brake(self, time_s: float) -> tuple[float, float]:
        """Drop the plan and stop. Returns when and where the axis will rest."""
        position, speed = self.state(time_s)
        while len(self._pieces) > 1 and self._pieces[-1][0] > time_s:
            self._pieces.pop()
        duration_s = abs(speed) / self._braking
        rest = (time_s + duration_s, position + speed * duration_s / 2)
        self._pieces += [
            (time_s, position, speed, -math.copysign(self._braking, speed)),
            (*rest, 0.0, 0.0),
        ]
        return rest

    def go(self, time_s: float, goal: float, top_speed: float | None = None) -> None:
        time_s, position = self.brake(time_s)
        distance = abs(goal - position)
        if distance == 0:
            return
        sign, peak = (
            math.copysign(1, goal - position),
            min(top_speed or self._top_speed, math.sqrt(distance * self._acceleration)),
        )
        ramp_s, cruise_ends_s = peak / self._acceleration, time_s + distance / peak
        ramp = sign * peak * ramp_s / 2
        self._pieces += [
            (time_s, position, 0.0, sign * self._acceleration),
            (time_s + ramp_s, position + ramp, sign * peak, 0.0),
            (max(cruise_ends_s, time_s + ramp_s), goal - ramp, sign * peak, -sign * self._acceleration),
            (cruise_ends_s + ramp_s, goal, 0.0, 0.0),
        ]

    def run(self, time_s: float, speed: float, span: tuple[float, float], longest_s: float = 1e4) -> None:
        """Change to this speed without stopping first, and brake at the span's end or when the time is up."""
        position, now = self.state(time_s)
        self.brake(time_s)
        if not (speed := min(max(speed, -self._top_speed), self._top_speed)):
            return
        ramp_s = abs(speed - now) / self._acceleration
        reached = position + (now + speed) / 2 * ramp_s
        room_s = (span[int(speed > 0)] - reached) / speed - abs(speed) / self._braking / 2
        if room_s <= 0:
            return self.go(time_s, span[int(speed > 0)], abs(speed))
        self._pieces.pop()
        self._pieces += [
            (time_s, position, now, math.copysign(self._acceleration, speed - now)),
            (time_s + ramp_s, reached, speed, 0.0),
        ]
        self.brake(time_s + ramp_s + min(room_s, longest_s))
