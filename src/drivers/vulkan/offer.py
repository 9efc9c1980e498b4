"""The part of vk.xml that the driver offers: Vulkan 1.3, and the extensions in extensions.txt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

from registry import Registry

LATEST_VERSION = "1.3"
# Vulkan 1.1 gave these members a prefix when it gathered them into one structure.
SUBGROUP_MEMBERS = {"supportedStages", "supportedOperations", "quadOperationsInAllStages"}
DEVICE_LEVEL = {"VkDevice", "VkQueue", "VkCommandBuffer"}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def for_vulkan(items: Iterator[Element]) -> list[Element]:
    return [item for item in items if "vulkan" in item.get("api", "vulkan").split(",")]


@dataclass
class Field:
    """A parameter or a member."""

    element: Element

    def __post_init__(self) -> None:
        self.name = self.element.findtext("name", "")
        self.type = self.element.findtext("type", "")
        parts = [
            self.element.text,
            *(f"{part.text}{part.tail or ''}" for part in self.element if part.tag != "comment"),
        ]
        self.declaration = " ".join("".join(part or "" for part in parts).split())
        self.stars = self.declaration.count("*")
        self.is_const = self.declaration.startswith("const ")
        self.is_optional = self.element.get("optional", "").startswith("true")
        self.length = self.element.get("len")


@dataclass
class Extension:
    name: str
    feature: str | None
    element: Element

    def __post_init__(self) -> None:
        self.is_for_instance = self.element.get("type") == "instance"
        names = (item.attrib["name"] for item in self.element.iterfind("require/enum"))
        self.version = next(name for name in names if name.endswith("_SPEC_VERSION"))


class Command:
    def __init__(self, element: Element, handles: set[str], is_graphics: bool) -> None:
        self.name = element.findtext("proto/name", "")
        self.function = snake_case(self.name.removeprefix("vk"))
        self.result = element.findtext("proto/type", "")
        self.params = [Field(param) for param in for_vulkan(element.iterfind("param"))]
        self.handles = handles
        self.is_graphics = is_graphics or element.get("queues") == "VK_QUEUE_GRAPHICS_BIT"
        first = self.params[0]
        self.owner = first if first.type in handles and first.stars == 0 else None
        # What takes an allocator and returns nothing destroys the handle before that.
        destroys = self.result == "void" and self.params[-1].type == "VkAllocationCallbacks"
        self.destroyed = self.params[-2] if destroys else None

    @property
    def level(self) -> str:
        if not self.owner:
            return "global"
        if self.owner.type in DEVICE_LEVEL:
            return "device"
        return "instance" if self.owner.type == "VkInstance" else "physical_device"

    def is_span(self, param: Field) -> bool:
        counts = {other.name for other in self.params if other.stars == 0}
        return param.is_const and param.stars == 1 and param.type != "void" and param.length in counts

    def convert(self, param: Field) -> tuple[str, str]:
        """How the driver's function declares a parameter, and the argument that it gets."""
        name = snake_case(re.sub("^p+(?=[A-Z])", "", param.name))
        const = "const " if param.is_const else ""
        if param.type in self.handles and param.stars == 0:
            kind, star = ("*", "") if param.is_optional else ("&", "*")
            return f"{param.type.removeprefix('Vk')}{kind} {name}", f"{star}object_of({param.name})"
        if self.is_span(param):
            return f"std::span<const {param.type}> {name}", f"{{{param.name}, {param.length}}}"
        if param.stars == 1 and param.type != "void" and not param.length and not param.is_optional:
            return f"{const}{param.type}& {name}", f"*{param.name}"
        return re.sub(rf"\b{param.name}\b", name, param.declaration), param.name

    def converted(self) -> list[tuple[str, str]]:
        counts = {param.length for param in self.params if self.is_span(param)}
        kept = (param for param in self.params if param.name not in counts and param.type != "VkAllocationCallbacks")
        return [self.convert(param) for param in kept]


@dataclass
class Name:
    """One way to ask for a command."""

    name: str
    command: Command
    version: str = "1.0"
    device_extension: str = ""


class Offer(Registry):
    def __init__(self, xml: Path, table: Path) -> None:
        super().__init__(xml, provisional=True)
        root = self.root
        rows = [line.split() for line in table.read_text().splitlines() if line and not line.startswith("#")]
        known = {item.attrib["name"]: item for item in root.iterfind("extensions/extension")}
        self.extensions = [Extension(name, next(iter(rest), None), known[name]) for name, *rest in rows]
        self.versions = [
            item for item in for_vulkan(root.iterfind("feature")) if item.attrib["number"] <= LATEST_VERSION
        ]
        parts = [*self.versions, *(extension.element for extension in self.extensions)]
        self.offered = {part.attrib["name"] for part in parts}
        self.types = {item.attrib["name"] for part in parts for item in self.required(part, "type")}
        handles = root.iterfind("types/type[@category='handle']")
        self.handles = {item.findtext("name", "") for item in handles} & self.types
        self.commands: dict[str, Command] = {}
        self.names = sorted(self.find_names(), key=lambda row: row.name)

    def holds(self, depends: str) -> bool:
        """Evaluates the registry's expressions, where `+` is and, `,` is or, and both bind alike."""
        while inner := re.search(r"\(([^()]*)\)", depends):
            depends = depends.replace(inner[0], str(self.holds(inner[1])))
        result = True
        for operator, name in re.findall(r"([+,]?)([\w:]+)", depends):
            value = name == "True" or name in self.offered
            result = (result or value) if operator == "," else (result and value)
        return result

    def required(self, part: Element, tag: str) -> list[Element]:
        blocks = (block for block in for_vulkan(part.iterfind("require")) if self.holds(block.get("depends", "")))
        return [item for block in blocks for item in block.iterfind(tag)]

    def find_names(self) -> Iterator[Name]:
        elements = {
            item.get("name") or item.findtext("proto/name"): item
            for item in for_vulkan(self.root.iterfind("commands/command"))
        }
        graphics = {
            item.attrib["name"]
            for part in self.root.iterfind("feature")
            if part.attrib["name"].startswith("VK_GRAPHICS_")
            for item in part.iterfind("require/command")
        }

        def commands_of(part: Element) -> Iterator[tuple[str, Command]]:
            for name in (item.attrib["name"] for item in self.required(part, "command")):
                target = elements[name].get("alias", name)
                command = Command(elements[target], self.handles, target in graphics)
                yield name, self.commands.setdefault(target, command)

        for version in self.versions:
            yield from (Name(*found, version=version.attrib["number"]) for found in commands_of(version))
        for extension in self.extensions:
            needed = "" if extension.is_for_instance else extension.name
            yield from (Name(*found, device_extension=needed) for found in commands_of(extension.element))

    def structures(self, kind: str) -> dict[str, dict[str, Field]]:
        """Those of `Features` or `Properties`, each with its members by the names that they have once merged."""

        def merged_name(struct: str, member: str) -> str:
            renamed = struct == "VkPhysicalDeviceSubgroupProperties" and member in SUBGROUP_MEMBERS
            return f"subgroup{member[0].upper()}{member[1:]}" if renamed else member

        offered = {self.aliases.get(name, name) for name in self.types}
        return {
            struct: {
                merged_name(struct, field.name): field
                for field in map(Field, for_vulkan(self.structs[struct].iterfind("member")))
                if field.name not in ("sType", "pNext")
            }
            for struct in self.extending(f"VkPhysicalDevice{kind}2")
            if struct in offered
        }

    def merged(self, kind: str) -> dict[str, Field]:
        return {name: field for members in self.structures(kind).values() for name, field in members.items()}
