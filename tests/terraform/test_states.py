import json

import pytest

from driftboard.core.errors import InputError
from driftboard.terraform.files import read_terraform
from driftboard.terraform.lock import provider_versions
from tests.core.toy import gate, live, shown, state, values
from tests.support.cases import check, lock_of, state_of


def read(content):
    return read_terraform(content if isinstance(content, bytes) else json.dumps(content).encode())


@pytest.mark.parametrize(
    ("module", "key", "address"),
    [
        (None, None, "toy_gate.a"),
        (None, 0, "toy_gate.a[0]"),
        (None, "0", 'toy_gate.a["0"]'),
        (None, "", 'toy_gate.a[""]'),
        (None, 'é "${x}"', 'toy_gate.a["é \\"$${x}\\""]'),
        ('module.m["a.b"].module.n[0]', 1, 'module.m["a.b"].module.n[0].toy_gate.a[1]'),
    ],
)
def test_an_address_is_spelled_as_terraform_does(module, key, address):
    content = state_of(gate(instance={"index_key": key}))
    content["resources"][0]["module"] = module
    assert [resource.address for resource in read(content).resources] == [address]


def test_a_data_source_claims_nothing():
    content = state("a")
    content["resources"][0]["mode"] = "data"
    assert check({"state": content, "live": [live()]}).only["status"] == "unmanaged"


def test_a_tainted_instance_is_compared_and_said_to_be_so():
    case = {"state": state_of(gate(instance={"status": "tainted"})), "live": [live()]}
    result = check(case).only
    assert (result["status"], result["remediations"][0]["id"]) == ("in_sync", "untaint")
    assert "terraform untaint toy_gate.a" in check(case, "--format", "text").out


def test_a_deposed_instance_is_neither_compared_nor_unmanaged():
    content = state("a")
    content["resources"][0]["instances"].append({"deposed": "00000001", "attributes": values("old")})
    assert check({"state": content, "live": [live(), live("old", effect="off")]}).only["id"] == "yard/a"


def test_flat_attributes_are_skipped_and_their_object_is_not_unmanaged():
    content = state("a", "b")
    content["resources"][0]["instances"] = [{"attributes_flat": {"id": "yard/a"}}]
    run = check({"state": content, "live": [live("a"), live("b")]})
    assert run.only["id"] == "yard/b"
    assert "flat attributes" in run.json["skipped"][0]["reason"]


def test_show_json_is_read_with_its_modules_and_marks():
    inner = shown("b") | {"address": "module.m.toy_gate.b", "tainted": True, "sensitive_values": {"x": [False, True]}}
    module = {"resources": [shown("a") | {"deposed_key": "1"}], "child_modules": [{"resources": [inner]}]}
    first, second = read({"format_version": "1.0", "values": {"root_module": module}}).resources
    assert first.deposed
    assert (second.address, second.tainted, second.sensitive) == ("module.m.toy_gate.b", True, (("x", 1),))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_state_is_read_as_windows_saves_it(encoding):
    assert read(json.dumps(state("é"), ensure_ascii=False).encode(encoding)) == read(state("é"))


def test_a_lock_file_gives_versions_by_type_prefix():
    lock = lock_of("microsoft/power-platform", "4.1.0") + lock_of("hashicorp/google-beta", "7.0.0")
    assert provider_versions(lock.replace("\n", "\r\n").encode()) == {"powerplatform": "4.1.0", "google": "7.0.0"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b" \n", "it is empty"),
        (b"PK\x03\x04", "binary plan"),
        (b'{"@level":"info"}\n{"@level":"info"}', "log of `terraform plan -json`"),
        (b'{"version": 4, "resources": [', "cut short"),
        (b'{"version": 4, "lineage": "ab', "cut short"),
        (b'{"version": 4,\n<<<<<<< HEAD\n}', "line 2, column 1"),
        (b'// mine\n{"version": 4}', "a comment at line 1"),
        (b'```json\n{"version": 4}\n```', "a Markdown fence at line 1"),
        (b'{"version": 4,\n}\n', "comma"),
        (b"[command]/bin/terraform-bin show -json\n{}", "terraform_wrapper: false"),
        ({"version": "4", "lineage": "a", "resources": []}, "not a whole number"),
        (state_of(("toy_gate", None, {})), "damaged"),
        (b'{"version": NaN}', "not valid JSON"),
        (b'{"version": 1e999}', "not valid JSON"),
        (b'{"name": "\xe9"}', "save it as UTF-8"),
        pytest.param(b"[" * 100_000, "nested more than 100", id="deep"),
        ([], "not a Terraform state or plan"),
        ({"version": 3, "name": "another program's"}, "not a Terraform state or plan"),
        ({"encryption_version": "v0", "serial": 1}, "OpenTofu encrypted"),
        ({"version": 3, "backend": {}}, "backend settings"),
        ({"version": 3, "modules": []}, "version 3 state"),
        ({"version": 5, "resources": []}, "unknown version 5"),
        ({"version": 4, "serial": 1}, "no list of resources"),
        ({"version": 4, "resources": [None]}, "damaged"),
        (state_of(("toy_gate", "a", [])), "damaged"),
        (state_of((None, "a", {})), "damaged"),
        ({"format_version": "1.0"}, "without a state"),
        ({"format_version": "2.0", "values": {}}, "unknown version 2.0"),
        ({"format_version": "1.2", "resource_changes": [{}]}, "damaged"),
    ],
)
def test_what_is_no_state_or_plan_is_refused_by_name(content, message):
    with pytest.raises(InputError, match=message):
        read(content)
