"""Reads from vk.xml what enables each SPIR-V capability and extension."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

CORE_FEATURES = re.compile(r"VkPhysicalDeviceVulkan1\dFeatures")
# The registry names structures of Vulkan 1.2, which older devices cannot fill in.
OLDER_PROPERTIES = {
    "VkPhysicalDeviceVulkan11Properties": "VkPhysicalDeviceSubgroupProperties",
    "VkPhysicalDeviceVulkan12Properties": "VkPhysicalDeviceFloatControlsProperties",
}
OLDER_MEMBERS = {"subgroupSupportedOperations": "supportedOperations"}


def prerequisite(name: str) -> str:
    """The fields of a Condition for a version or an extension."""
    if name.startswith("VK_VERSION_"):
        return ".version = " + name.replace("VK_", "VK_API_")
    return f'.extension = "{name}"'


class Registry:
    def __init__(self, path: Path, provisional: bool = False) -> None:
        self.root = ElementTree.parse(path).getroot()
        # vulkan_core.h has no more than these, and vulkan_beta.h adds the provisional ones.
        platforms = (None, "provisional") if provisional else (None,)
        parts = [
            *(part for part in self.root.iterfind("feature") if "vulkan" in part.attrib["api"].split(",")),
            *(
                part
                for part in self.root.iterfind("extensions/extension")
                if "vulkan" in part.attrib["supported"].split(",") and part.get("platform") in platforms
            ),
        ]
        blocks = [block for part in parts for block in part.iterfind("require") if block.get("api") != "vulkansc"]
        declared = {item.attrib["name"] for block in blocks for item in block.iterfind("type")}
        structs = self.root.findall("types/type[@category='struct']")
        self.aliases = {item.attrib["name"]: item.attrib["alias"] for item in structs if "alias" in item.attrib}
        self.structs = {
            item.attrib["name"]: item for item in structs if item.attrib["name"] in declared and len(item) != 0
        }
        results = [
            *self.root.iterfind("enums[@name='VkResult']/enum"),
            *(item for block in blocks for item in block.iterfind("enum[@extends='VkResult']")),
        ]
        self.results = sorted({item.attrib["name"] for item in results if "alias" not in item.attrib})
        self.features = {
            name: {member.findtext("name") for member in self.structs[name].iterfind("member")}
            for name in self.extending("VkPhysicalDeviceFeatures2")
        }

    def extending(self, base: str) -> list[str]:
        return [name for name, item in self.structs.items() if base in item.get("structextends", "").split(",")]

    def structure_type(self, struct: str) -> str:
        return self.structs[struct].findall("member")[0].attrib["values"]

    def word(self, struct: str, member: str, mask: str = "VK_TRUE") -> str:
        return f".structure = {self.structure_type(struct)}, .offset = offsetof({struct}, {member}), .mask = {mask}"

    def feature_conditions(self, struct: str, feature: str) -> Iterator[str]:
        if struct == "VkPhysicalDeviceFeatures":
            yield self.word("VkPhysicalDeviceFeatures2", f"features.{feature}")
        # A promoted feature may be enabled in its version's structure or in its extension's, and the registry often
        # names only one.
        for other, members in self.features.items():
            if feature in members and (other == struct or any(map(CORE_FEATURES.fullmatch, (struct, other)))):
                yield self.word(other, feature)

    def conditions(self, enable: Element) -> Iterator[str]:
        fields = enable.attrib
        if "struct" in fields:
            yield from self.feature_conditions(self.aliases.get(fields["struct"], fields["struct"]), fields["feature"])
        elif "property" in fields:
            member = OLDER_MEMBERS.get(fields["member"], fields["member"])
            word = self.word(OLDER_PROPERTIES[fields["property"]], member, fields["value"])
            yield from (f"{prerequisite(name)}, {word}" for name in fields["requires"].split(","))
        else:
            yield prerequisite(fields.get("version") or fields["extension"])

    def rules(self, kind: str) -> Iterator[tuple[str, str]]:
        """The name of each `spirvcapability` or `spirvextension`, with the fields of each of its Conditions."""
        for item in self.root.iter(kind):
            found = {condition for enable in item for condition in self.conditions(enable)}
            yield from ((item.attrib["name"], condition) for condition in sorted(found))
