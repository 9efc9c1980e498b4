"""Sphinx configuration for the manual."""

project = "spinir"
html_show_copyright = False
highlight_language = "none"
man_pages: list[tuple[str, str, str, list[str], int]] = [
    ("spirv2nir", "spirv2nir", "translate SPIR-V to NIR, SPIR-V or PTX", [], 1),
    ("spinir-run", "spinir-run", "run a compute shader or a kernel", [], 1),
    ("spinir-bench", "spinir-bench", "measure the SPIR-V front end", [], 1),
]
