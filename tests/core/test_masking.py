import pytest

from tests.core.toy import change, gate, live, plan, sensitive, values
from tests.support.cases import check, state_of

OLD, NEW = "zebra7old", "zebra7new"


def held(path, item, **attributes):
    return {"state": state_of(gate(instance=sensitive(path), **attributes)), "live": [] if item is None else [item]}


def planned(actions, before, after):
    marks = {"before_sensitive": before and {"note": True}, "after_sensitive": after and {"note": True}}
    return {"plan": plan(change(actions, before, after, **marks))}


def member(name, level=1):
    return {"name": name, "level": level}


CASES = {
    "changed": held(["note"], live(note=NEW), note=OLD),
    "removed": held(["note"], live(), note=OLD),
    "blank in the state": held(["note"], live(note=NEW), note=""),
    "beside a change": held(["note"], live(note=OLD, effect="audit"), note=OLD),
    "missing": held(["note"], None, note=OLD),
    "a key inside": held(["settings"], live(settings={NEW: 1}), settings={OLD: 1}),
    "moved by a rule": held(["settings"], live(settings={"remark": NEW}), settings={"remark": OLD}),
    "an identity": held(["members", 0, "name"], live(members=[member(OLD, 2)]), members=[member(OLD)]),
    "a removed member": held(["members", 0, "name"], live(members=[member("x")]), members=[member(OLD), member("x")]),
    "another order": held(
        ["members", 0, "name"], live(members=[member("x"), member(OLD)]), members=[member(OLD), member("x")]
    ),
    "a path into a set": held(["members", "", "level"], live(members=[member("x", NEW)]), members=[member("x", OLD)]),
    "a plan's update": planned("update", values(note=OLD), values(note=NEW)),
    "a plan's creation": planned("create", None, values(note=NEW)),
    "a plan's deletion": planned("delete", values(note=OLD), None),
    "a rival's secret": {
        "state": state_of(gate("a", sensitive(["note"]), note=OLD), gate("b", id="yard/a", note="open")),
        "live": [live(note=NEW)],
    },
    "another object's secret": {
        "state": state_of(gate("a", sensitive(["note"]), note=OLD), gate("b", parent="yard/c")),
        "live": [live("a", note=OLD), live("b", parent="yard/a")],
    },
}


@pytest.mark.parametrize("output", ["json", "text", "markdown"])
@pytest.mark.parametrize("name", CASES)
def test_a_sensitive_value_reaches_no_output(name, output):
    run = check(CASES[name], "--format", output, "--fail-on", "cosmetic,semantic,missing")
    assert run.code == 2
    assert "zebra7" not in (run.out + run.err).lower()


def test_a_sensitive_value_is_compared_in_clear():
    result = check(held(["effect"], live(effect="audit"))).only
    (found,) = result["changes"]
    assert (result["impact"], result["headline"]) == ("loosens", "A sensitive value in effect changed")
    assert found["declared"] != found["live"]
    assert check(held(["effect"], live(effect="DENY"))).only["status"] == "cosmetic"


def test_what_is_not_sensitive_stays_readable_and_the_fix_warns_of_its_masks():
    result = check(CASES["beside a change"]).only
    assert result["headline"] == "Effect went from deny to audit"
    assert "First put the real value in place" in result["remediations"][0]["text"]


def test_masks_differ_from_run_to_run_so_that_none_can_be_looked_up():
    assert check(CASES["changed"]).only["changes"][0]["live"] != check(CASES["changed"]).only["changes"][0]["live"]
