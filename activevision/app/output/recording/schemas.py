"""The JSON Schema of each topic, from which viewers list and plot its fields."""

from activevision.app.output.recording.codec import Json

TEXT, NUMBER, INTEGER, BOOLEAN = ({"type": name} for name in ("string", "number", "integer", "boolean"))


def _object(**fields: Json) -> Json:
    return {"type": "object", "properties": fields}


def _list(item: Json) -> Json:
    return {"type": "array", "items": item}


def _or_null(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


def _message(**fields: Json) -> Json:
    return _object(timestamp=_object(sec=INTEGER, nsec=INTEGER), **fields)


def _by_name(value: Json) -> Json:
    return {"type": "object", "additionalProperties": value}


_VECTOR, _SHOTS = _list(NUMBER), _list(INTEGER)
_BASE64 = TEXT | {"contentEncoding": "base64"}
_PLACE = {
    "probability": NUMBER,
    "position_m": _or_null(_VECTOR),
    "camera": TEXT,
    "pan_deg": NUMBER,
    "tilt_deg": NUMBER,
    "image": _or_null(TEXT),
    "zone": _or_null(TEXT),
}
_PLACES = _list(_object(**_PLACE))
_SIGHTING = _object(
    shot=INTEGER,
    log_odds=NUMBER,
    box_px=_VECTOR,
    centre_px=_VECTOR,
    size_px=NUMBER,
    axis_rad=_or_null(NUMBER),
)
_CANDIDATE = _object(
    cue=TEXT,
    salience=NUMBER,
    rank=INTEGER,
    log_odds=NUMBER,
    position_m=_or_null(_VECTOR),
    sightings=_list(_SIGHTING),
)
_IMAGE = "foxglove.CompressedImage", _message(frame_id=TEXT, format=TEXT, data=_BASE64)
_POSE = "activevision.Pose", _message(pan_deg=NUMBER, tilt_deg=NUMBER, hfov_deg=NUMBER)

# By a topic's last word, except that those of /looks end in a camera's name.
_SCHEMAS: dict[str, tuple[str, Json]] = {
    "image": _IMAGE,
    "pose": _POSE,
    "commands": _POSE,
    "run": (
        "activevision.Run",
        _message(
            format_version=INTEGER,
            rig=TEXT,
            find_all=BOOLEAN,
            confidence=NUMBER,
            foveation=TEXT,
            zones=_list({"type": "array"}),
            recognisers=_by_name(TEXT),
            mounts=_by_name(_object(position_m=_VECTOR, world_from_mount=_list(_VECTOR))),
            scenario=_object(),
        ),
    ),
    "views": (
        "activevision.View",
        _message(target=TEXT, shots=_SHOTS, done=INTEGER, total=INTEGER, closer=BOOLEAN),
    ),
    "verdicts": (
        "activevision.Verdict",
        _message(
            target=_or_null(TEXT),
            candidate=_CANDIDATE,
            close_ups=_SHOTS,
            looks=_list(
                _object(
                    shots=_SHOTS,
                    aims=_list(_object(ray=_VECTOR, size_rad=NUMBER, doubt_rad=NUMBER, drift_rad=NUMBER)),
                )
            ),
            log_odds=NUMBER,
            reason=TEXT,
            crowding=NUMBER,
            restless=BOOLEAN,
            beyond_m=NUMBER,
            range_m=_or_null(NUMBER),
            mask=_or_null(_BASE64),
        ),
    ),
    "results": (
        "activevision.Result",
        _message(
            status=TEXT,
            target=TEXT,
            saccades=INTEGER,
            elapsed_s=NUMBER,
            objects=_PLACES,
            doubtful=_PLACES,
            rejected=_PLACES,
            reason=_or_null(TEXT),
            unfinished=_or_null(TEXT),
            doubt=_or_null(TEXT),
            missed=NUMBER,
            crowding=NUMBER,
            waiting=_list(_CANDIDATE),
        ),
    ),
    "events": (
        "activevision.Event",
        _message(
            event=TEXT,
            time=TEXT,
            elapsed_s=NUMBER,
            target=_or_null(TEXT),
            reason=TEXT,
            **_PLACE,
            **{"from": _object(**_PLACE)},
        ),
    ),
}


def schema_of(topic: str) -> tuple[str, Json]:
    """Its name and its definition."""
    return _IMAGE if topic.startswith("/looks/") else _SCHEMAS[topic.rpartition("/")[2]]
