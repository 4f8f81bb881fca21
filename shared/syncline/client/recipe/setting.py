"""A YAML file of settings. Every value knows its line, so that every complaint can name it."""

from pathlib import Path

from syncline.formats.catalog import FormatError
from syncline.formats.files import Encoded, located
from syncline.formats.nested import Node
from syncline.formats.yaml_tree import read_yaml
from syncline.model.errors import SynclineError


class Setting:
    """A value, or the place where one is missing. Scalars are read as written: `no` is Norwegian."""

    def __init__(self, file: str, source: str, node: Node | None, name: str, offset: int) -> None:
        self._file, self._source, self._name, self._offset = file, source, name, offset
        self.node = None if node is None or node.is_null else node

    @classmethod
    def load(cls, path: Path, shown_as: str) -> "Setting":
        with located(shown_as):
            text = Encoded(path.read_bytes()).text
            return cls(shown_as, text, read_yaml(text, unique_keys=True), "the file", 0)

    def __bool__(self) -> bool:
        return self.node is not None

    def __getitem__(self, key: str) -> "Setting":
        node = self._nodes().get(key)
        return self._child(key, None if node is None or node.is_null else node)

    @property
    def is_mapping(self) -> bool:
        return self.node is not None and self.node.members is not None and not self.node.is_list

    def members(self) -> dict[str, "Setting"]:
        return {str(key): self._child(str(key), node) for key, node in self._nodes().items()}

    def elements(self) -> list["Setting"]:
        if self.node and not self.node.is_list:
            raise self.error("must be a list")
        members = (self.node and self.node.members) or {}
        return [self._child(f"an entry of {self._name}", node) for node in members.values()]

    def text(self, default: str = "") -> str:
        if self.node is None:
            return default
        if self.node.members is not None:
            raise self.error("must be a single value")
        return self._source[self.node.start : self.node.end] if self.node.text is None else self.node.text

    def texts(self) -> list[str]:
        return [element.text() for element in self.elements()]

    def error(self, complaint: str) -> SynclineError:
        line = FormatError.at(self._source, self._offset, "").line
        return SynclineError(f"{self._file}:{line}: {self._name} {complaint}.")

    def _nodes(self) -> dict[str | int, Node]:
        if self.node and not self.is_mapping:
            raise self.error("must be a mapping of keys to values")
        return (self.node and self.node.members) or {}

    def _child(self, name: str, node: Node | None) -> "Setting":
        return Setting(self._file, self._source, node, name, node.key_start if node else self._offset)
