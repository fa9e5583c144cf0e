"""From an address and a password to a working camera, or to the real cause."""

import json
import socket
import tomllib
from dataclasses import replace

import numpy as np
import pytest
import trio

from activevision.app.commands.cameras import doctor
from activevision.app.process import masked
from activevision.app.rigs.rig_file import RigFile
from activevision.errors import DeviceError, InputError
from activevision.geometry.region import Region
from activevision.hardware import http
from activevision.hardware.address import Address
from activevision.hardware.driver import opener_for
from activevision.hardware.identify import scheme_at
from activevision.hardware.onvif import ports
from activevision.hardware.video.sources import pictures
from activevision.hardware.video.stream import open_video
from activevision.runtime import clock
from activevision.sim.emulators import servers, vapix, visca, web
from activevision.sim.emulators.certificate import certificate_path, server_context
from activevision.sim.emulators.quirks import OPTIONAL


def facts(address, explores=False):
    async def main(_):
        async with opener_for(address.scheme)(address) as driver:
            if explores:
                await driver.explore()
            return driver.facts

    return clock.run(main)


@pytest.fixture
def logins(monkeypatch):
    """Every Authorization header that an emulator's web server gets."""
    seen, admits = [], web.admits
    monkeypatch.setattr(web, "admits", lambda *request: seen.append(request[-1]) or admits(*request))
    return seen


@pytest.mark.parametrize("quirk", ["https-only", "https-redirect", "rtsps"])
def test_a_changed_certificate_gets_no_password(emulated, monkeypatch, home, logins, quirk):
    def look():
        return next(pictures(facts(rig.cameras[0].address).videos[0]))().shape

    context = server_context()
    monkeypatch.setattr(servers, "server_context", lambda: context)
    with emulated("onvif", quirk, scheme="basic", clutter=0) as (_, rig):
        assert look() == (480, 640, 3)
        certificate_path().unlink()
        server_context()
        context.load_cert_chain(certificate_path())
        logins.clear()
        with pytest.raises(DeviceError, match=r"certificate .* has changed") as caught:
            look()
        assert quirk == "rtsps" or not logins
        (pins,) = (home / "certificates").iterdir()
        assert str(pins) in str(caught.value)
        pins.unlink()
        assert look() == (480, 640, 3)


def test_a_camera_that_spoke_tls_is_never_again_spoken_to_in_the_clear(emulated):
    with emulated("vapix", "https-redirect", scheme="basic", clutter=0) as (served, rig):
        facts(rig.cameras[0].address)
        del served.devices[0].urls["https"]  # the plain port can redirect no more
        assert {video.scheme for video in facts(rig.cameras[0].address).videos} == {"https"}


def test_a_redirect_to_another_host_is_not_followed(emulated):
    with emulated("vapix", "https-redirect", clutter=0) as (served, rig):
        urls = served.devices[0].urls
        urls["https"] = urls["https"].replace("127.0.0.1", "localhost")
        with pytest.raises(DeviceError, match="on the same host"):
            facts(rig.cameras[0].address)


@pytest.mark.parametrize(
    ("protocol", "scheme", "quirk"),
    [
        ("vapix", "basic", "locks-account"),
        ("vapix", "digest", "locks-account"),
        ("onvif", "digest", "locks-account"),
        ("onvif", "token", "locks-account"),
        ("onvif", "token", "clock-offset"),
        ("onvif", "token", "no-challenge"),
    ],
)
def test_a_wrong_password_costs_one_failed_login_and_is_never_shown(emulated, protocol, scheme, quirk):
    with emulated(protocol, quirk, scheme=scheme, clutter=0) as (served, rig):
        with pytest.raises(DeviceError, match="refused the login") as caught:
            facts(replace(rig.cameras[0].address, password="wrong-secret"))
        assert served.devices[0].failed_logins == 1 and facts(rig.cameras[0].address).moves
    assert "wrong-secret" not in str(caught.value) and ("Hikvision" in str(caught.value)) == (
        protocol == "onvif"
    )


@pytest.mark.parametrize("quirks", [(), ("udp-only",)])
def test_video_does_not_keep_trying_a_wrong_password(emulated, quirks):
    async def main(_):
        async with open_video([replace(each, password="wrong") for each in videos]) as video:
            for _ in range(3):
                with pytest.raises(DeviceError, match="refused the login"):
                    await video.next_picture()
                await trio.sleep(0.4)

    with emulated("onvif", *quirks, clutter=0) as (served, rig):
        videos = facts(rig.cameras[0].address).videos
        clock.run(main)
    assert len(videos) == 2 and served.devices[0].failed_logins == 1


def test_a_401_without_a_challenge_draws_no_password(emulated, logins):
    with (
        emulated("vapix", "no-challenge", scheme="basic", clutter=0) as (_, rig),
        pytest.raises(DeviceError, match="no password was sent"),
    ):
        facts(rig.cameras[0].address)
    assert logins and not any(logins)


@pytest.mark.parametrize(
    ("protocol", "quirk"), [("onvif", "optional-stalls"), *(("vapix", quirk) for quirk in sorted(OPTIONAL))]
)
def test_a_call_that_is_not_needed_never_prevents_a_connection(emulated, monkeypatch, protocol, quirk):
    monkeypatch.setattr(http, "TIMEOUT_S", 1.0)
    monkeypatch.setattr("activevision.sim.emulators.onvif.NOT_NEEDED", ("GetServices",))
    monkeypatch.setattr(vapix, "PARAMETER_PATHS", {3: vapix.PARAMETER_PATHS[3]})
    with emulated(protocol, quirk, clutter=0) as (_, rig):
        found = facts(rig.cameras[0].address)
    assert "absolute" in found.moves and found.videos


def test_a_profile_is_chosen_by_name_token_or_number(emulated):
    with emulated("onvif", "two-lenses", "media2-only", clutter=0) as (served, rig):
        address = rig.cameras[0].address
        for choice in ("MAIN", "main+%26+only", "2"):
            assert facts(replace(address, target=f"?profile={choice}")).profiles == ["main", "wide"]
        with pytest.raises(InputError, match=r"1 \(wide\), 2 \(main\)"):
            facts(replace(address, target="?profile=3"))
    other = RigFile.model_validate(tomllib.loads(served.rig_file.replace("profile=main", "profile=wide")))
    assert other.key != rig.file.key  # each lens has its own calibration


def test_the_port_is_found_among_the_usual_ones_without_a_login(emulated, monkeypatch, logins):
    with (
        emulated("vapix", clutter=0) as (pages, _),
        emulated("onvif", "other-port", clutter=0) as (served, rig),
        socket.socket() as closed,
    ):
        closed.bind(("127.0.0.1", 0))
        usual = [closed.getsockname()[1], pages.devices[0].port, served.devices[0].port]
        with monkeypatch.context() as patch:
            patch.setattr(ports, "USUAL_PORTS", usual)
            assert ports.with_port(rig.cameras[0].address).port == usual[2] and not any(logins)
            patch.setattr(ports, "USUAL_PORTS", usual[:1])
            with pytest.raises(DeviceError, match=r"Hikvision ships with ONVIF off.*Tapo"):
                facts(rig.cameras[0].address)


@pytest.mark.parametrize(
    ("protocol", "scheme"), [("vapix", "none"), ("vapix", "digest"), ("onvif", "digest")]
)
def test_a_bare_address_tells_its_protocol(emulated, logins, protocol, scheme):
    with emulated(protocol, scheme=scheme, clutter=0) as (_, rig):
        assert scheme_at(replace(rig.cameras[0].address, scheme="onvif")) == protocol and not any(logins)


def test_doctor_goes_from_an_address_and_a_password_to_a_rig_file(emulated, password, tmp_path, capsys):
    with emulated("vapix", "https-only", head={"speed_deg_s": 200}) as (served, _):
        given, out = f"127.0.0.1:{served.devices[0].port}", tmp_path / "rig.toml"
        assert doctor(given, True, out) == 0
        (camera,) = RigFile.model_validate(tomllib.loads(out.read_text())).settings()
        assert facts(camera.address).moves and password not in out.read_text()
        assert np.allclose(served.devices[0].position(), (0, -25, 0), atol=0.01)
    assert all(check["works"] for check in json.loads(capsys.readouterr().out)["camera1"])
    with pytest.raises(InputError, match="exists already"):
        doctor(given, True, out)


@pytest.mark.parametrize(
    "line",
    ["doctor URL", "URL", "run find-object --target --rig URL", "run find-object --rig ptz --seed URL"],
)
def test_a_url_in_the_wrong_place_is_not_echoed_with_its_password(command, line):
    done = command(*line.replace("URL", "onvif://admin:s3cret'\\@camera.invalid").split())
    assert (
        done.returncode == 2 and "s3cret" not in done.stdout + done.stderr and "Traceback" not in done.stderr
    )


def test_only_what_may_hold_a_password_is_masked():
    assert masked("admin:p@ss?/@cam/a?pwd=x") == "admin:***@cam/a?***"
    assert masked("--target=rtsp://cam/a?pwd=x") == "--target=rtsp://cam/a?***"
    for word in ("builtin:hammer", "C:\\me@home\\a.jpg", "a@2x.png", "what is it?", "onvif://admin@cam"):
        assert masked(word) == word


@pytest.mark.parametrize(("reach_deg", "told"), [((-90, 20), False), ((-20, 90), False), ((-90, 20), True)])
def test_a_sony_is_found_to_hang_or_to_stand(emulated, monkeypatch, reach_deg, told):
    replies = visca.replies
    if told:
        flipped = [b"\x90\x50\x02\xff"]
        monkeypatch.setattr(
            visca,
            "replies",
            lambda device, body: flipped if body == b"\x09\x04\x66" else replies(device, body),
        )
    with emulated("visca", "image-flip", clutter=0) as (served, rig):
        (device,), gimbal = served.devices, served.devices[0].mechanism.gimbal
        gimbal.spec, device.takes_goals = (
            replace(gimbal.spec, reach=Region.of_degrees((-170, 170), reach_deg)),
            not told,
        )
        while device.moving():
            device.closed.wait(0.05)
        assert facts(rig.cameras[0].address, explores=True).tilt_deg == reach_deg
        assert device.position().tilt == pytest.approx(-15, abs=0.05)


def test_an_unnamed_sony_that_takes_one_speed_is_given_one(emulated, step):
    with emulated("visca", "one-speed", clutter=0) as (served, rig):
        moved, _ = step(replace(rig.cameras[0], address=Address.parse(served.urls[0].partition("&")[0])))
    assert np.allclose(moved, (9, -4, 0), atol=0.05)


def test_video_that_tells_the_shape_of_its_pixels_is_made_square(emulated):
    with emulated("onvif", "udp-only", "squeezed", clutter=0) as (_, rig):
        assert next(pictures(facts(rig.cameras[0].address).videos[0]))().shape == (480, 853, 3)
