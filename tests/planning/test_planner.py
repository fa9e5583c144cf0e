from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activevision.geometry.frames import Pose
from activevision.memory.things import HALF_LIFE_S
from activevision.planning.agenda import MOST_RESTARTS
from activevision.planning.answer import answer
from activevision.planning.looks import Costs, Cover, Examine
from activevision.planning.planner import Planner
from activevision.planning.snapshot import Snapshot

HERE = {"c": Pose(0, -0.4, 0.84)}


def planner_for(made, agenda):
    return Planner(Costs({"c": made.camera}, 0.1), [agenda])


def played(made, agenda, picture=lambda number, pose: "busy"):
    """The last snapshot and every look, for a search in which nothing is ever proposed."""
    planner, snapshot, covers = planner_for(made, agenda), Snapshot((agenda,)), []
    while cover := planner.plan(snapshot, covers[-1].goals if covers else HERE):
        pose = cover.goals["c"]
        snapshot = snapshot.with_views(cover, [made.glimpse(pose, picture(len(covers), pose))], [0])
        covers.append(cover)
        assert len(covers) < 200
    return snapshot, covers


def answer_of(snapshot):
    (agenda,) = snapshot.agendas
    return answer(agenda.evidence(None, snapshot.trouble), agenda.find_all, agenda.confidence)


@settings(max_examples=10)
@given(st.floats(-160, 60), st.floats(3, 100), st.floats(-80, -20), st.floats(3, 45))
def test_any_region_in_reach_is_seen_whole_before_it_is_called_empty(made, left, width, low, height):
    snapshot, _ = played(made, made.agenda((left, left + width), (low, low + height), 0.5))
    assert not len(snapshot.agendas[0].coverage.unseen) and answer_of(snapshot).status == "absent"


def test_planning_changes_nothing_and_repeats(made):
    agenda = made.agenda((-60, 60))
    planner, snapshot = planner_for(made, agenda), Snapshot((agenda,))
    first = planner.plan(snapshot, HERE)
    later = snapshot.with_views(first, [made.glimpse(first.goals["c"])], [0])
    assert planner.plan(later, HERE).goals != first.goals == planner.plan(snapshot, HERE).goals
    with pytest.raises(ValueError, match="read-only"):
        later.agendas[0].coverage.px_per_m[0] = 1


def test_a_likely_candidate_goes_before_the_next_wide_view_unless_all_are_wanted(made):
    for find_all, kind in ((False, Examine), (True, Cover)):
        snapshot = Snapshot((made.agenda((-90, 90), find_all=find_all),))
        snapshot = snapshot.with_views(Cover(HERE, "wide"), [made.glimpse(HERE["c"])], [0])
        agenda = snapshot.agendas[0].with_candidates([made.candidate(4)], 0)
        assert isinstance(planner_for(made, agenda).plan(snapshot.with_agenda(0, agenda), HERE), kind)


def test_a_small_target_gets_closer_views(made):
    _, covers = played(made, made.agenda(size_m=0.07))
    assert covers[0].purpose == "wide" and covers[-1].closer
    assert covers[-1].goals["c"].hfov_rad < covers[0].goals["c"].hfov_rad / 1.7


def test_what_no_zoom_can_show_is_unsure(made):
    fixed = replace(made.camera, narrowest_rad=made.camera.widest_rad)
    snapshot, _ = played(type(made)(**vars(made) | {"camera": fixed}), made.agenda(size_m=0.05))
    assert answer_of(snapshot).status == "unsure" and "overlooked" in answer_of(snapshot).reason


@pytest.mark.parametrize(("picture", "word"), [("black", "dark"), ("blank", "blank")])
@pytest.mark.parametrize("from_look", [0, 1])
def test_views_that_show_nothing_clear_nothing(made, picture, word, from_look):
    snapshot, _ = played(made, made.agenda((-60, 60)), lambda n, _: picture if n >= from_look else "busy")
    assert answer_of(snapshot).status == "incomplete" and word in answer_of(snapshot).reason


@pytest.mark.parametrize("picture", ["black", "blank"])
def test_a_view_that_failed_is_taken_again(made, picture):
    snapshot, covers = played(made, made.agenda((-60, 60), size_m=0.5), lambda n, _: "busy" if n else picture)
    assert answer_of(snapshot).status == "absent" and covers[-1].goals == covers[0].goals


def test_a_plain_wall_is_seen_once_the_camera_has_shown_that_it_works(made):
    wall = made.agenda(tilt_deg=(0, 20), size_m=0.5)
    snapshot, covers = played(made, wall, lambda _, pose: "blank" if pose.tilt_rad > -0.3 else "busy")
    assert [cover.purpose for cover in covers] == ["wide", "witness", "wide"]
    assert answer_of(snapshot).status == "absent"


def test_frozen_video_withdraws_the_view_before_it(made):
    snapshot, _ = played(made, made.agenda(size_m=0.5))
    assert answer_of(snapshot.with_frozen("c")).status == "incomplete"


def test_a_thing_that_moved_is_sought_again_and_in_the_end_is_unsure(made):
    snapshot, _ = played(made, made.agenda(size_m=0.5))
    seen = snapshot.agendas[0].coverage
    for _ in range(MOST_RESTARTS):
        snapshot = snapshot.with_agenda(0, snapshot.agendas[0].with_moved(made.candidate(2)))
        assert len(snapshot.agendas[0].coverage.unseen) and not snapshot.attempts
    last = replace(snapshot.agendas[0], coverage=seen).with_moved(made.candidate(2))
    given = answer_of(Snapshot((last,)))
    assert last.settled and given.status == "unsure" and "moving" in given.reason and given.doubtful


def test_an_examined_place_is_left_alone_until_its_inhibition_wears_off(made):
    agenda = made.agenda()
    agenda = agenda.with_verdict(made.verdict(made.candidate(0), -8, agenda.odds))
    assert not agenda.with_candidates([made.candidate(1, 323)], 1).candidates
    assert agenda.with_candidates([made.candidate(1, 323)], 4 * HALF_LIFE_S).candidates


def test_one_good_score_means_less_among_more_look_alikes(made):
    snapshot, _ = played(made, made.agenda(size_m=0.5))

    def probability(count):
        places = np.mgrid[150:500:20, 160:320:20].reshape(2, -1).T[:count]
        agenda = snapshot.agendas[0].with_candidates([made.candidate(-4, *each) for each in places], 0, True)
        return made.verdict(made.candidate(1), 3, agenda.odds).hypothesis.probability

    assert probability(1) > probability(30) > probability(140)


def test_a_thing_on_the_move_is_not_counted_twice(made):
    agenda = made.agenda(find_all=True, restarts=1)
    for x_px in (200, 400):
        verdict = made.verdict(made.candidate(5, x_px), 9, agenda.odds)
        agenda = agenda.with_verdict(replace(verdict, candidate=made.candidate(5, x_px - 50)))
    assert [verdict.standing for verdict in agenda.verdicts] == ["accepted", "doubtful"]
