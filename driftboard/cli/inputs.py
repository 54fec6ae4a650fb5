"""Read the files that `check` was given. One that cannot be read is an error, and the rest are still read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from driftboard.cli.files import File, find, read
from driftboard.core.errors import InputError
from driftboard.core.objects import DeclaredSide
from driftboard.core.translate import declared_side
from driftboard.policies.exports import Export, read_export
from driftboard.policies.registry import SYSTEMS
from driftboard.terraform.files import NotTerraformError, TerraformFile, read_terraform
from driftboard.terraform.lock import lock_files_of, provider_versions

# The azurerm backend appends `env:WORKSPACE` to a state's name.
STATE_NAMES = ("*.tfstate", "*.tfstateenv:*", "*.json")
PLAN_NAMES = ("*.json",)
EXPORT_NAMES = ("*.json", "*.jsonl", "*.ndjson", "*.yaml", "*.yml")

Errors = list[tuple[str, str]]


@dataclass(slots=True)
class Inputs:
    terraform: dict[str, TerraformFile] = field(default_factory=dict)
    exports: dict[str, Export] = field(default_factory=dict)
    terraform_errors: Errors = field(default_factory=list)
    export_errors: Errors = field(default_factory=list)
    _seen: set[str] = field(default_factory=set)
    _seen_as_export: set[str] = field(default_factory=set)

    def read(self, states: Sequence[str], plans: Sequence[str], live: Sequence[str]) -> None:
        for word in states:
            _each(word, STATE_NAMES, partial(self._add_terraform, wants_plan=False), self.terraform_errors, "state")
        for word in plans:
            _each(word, PLAN_NAMES, partial(self._add_terraform, wants_plan=True), self.terraform_errors, "plan")
        for word in live:
            _each(word, EXPORT_NAMES, self._add_export, self.export_errors, "export")

    def declared(self) -> DeclaredSide:
        """A plan's resource stands in for a state's that has the same address and id."""
        planned = {
            (address, str((resource.stored or resource.values).get("id")))
            for file in self.terraform.values()
            for resource in (file.resources if file.is_plan else ())
            for address in (resource.address, resource.former_address)
        }
        side = DeclaredSide()
        for name, file in self.terraform.items():
            resources = file.resources
            if planned and not file.is_plan:
                resources = [one for one in resources if (one.address, str(one.values.get("id"))) not in planned]
            side.extend(declared_side(resources, name, SYSTEMS))
        return side

    def _add_terraform(self, file: File, wants_plan: bool) -> bool:
        """A file that is named goes by its content. Of a folder's JSON files, only the sort asked for counts."""
        if file.identity in self._seen:
            return True
        is_optional = file.from_folder and file.name.lower().endswith(".json")
        self._seen.add(file.identity)
        try:
            content = read_terraform(read(file.name), _provider_versions(Path(file.name)))
        except NotTerraformError:
            if not is_optional:
                raise
            content = None
        if content is None or (is_optional and content.is_plan != wants_plan):
            self._seen.remove(file.identity)
            return False
        self.terraform[file.name] = content
        return True

    def _add_export(self, file: File) -> bool:
        if file.from_folder and file.identity in self._seen:
            return False  # One folder may hold both sides.
        if file.identity not in self._seen_as_export:
            self._seen_as_export.add(file.identity)
            self.exports[file.name] = read_export(read(file.name))
        return True


def _each(word: str, patterns: Sequence[str], add: Callable[[File], bool], errors: Errors, noun: str) -> None:
    try:
        files = find(word, patterns)
    except InputError as error:
        errors.append((word, str(error)))
        return
    passed_over = 0
    for file in files:
        try:
            passed_over += not add(file)
        except InputError as error:
            errors.append((file.name, str(error)))
    if passed_over == len(files):
        errors.append((word, f"it holds no {noun}"))


def _provider_versions(path: Path) -> dict[str, str]:
    for lock in lock_files_of(path):
        if lock.is_file():
            try:
                return provider_versions(read(str(lock)))
            except InputError as error:
                raise InputError(f"its lock file {lock}: {error}") from None
    return {}
