"""Finds the section that reports each feature's part of a plan or a run.

A feature's report is loaded only for a document that has such a part.
"""

from importlib import import_module

from truegreen.model.plan import Plan
from truegreen.report.sections import Section, Sections

# For each field of `Sections`: the attribute of a document that is true if it has that part, and
# the section's module and class.
_SECTIONS = {
    "rules": ("rules", "rules.report", "RulesSection"),
    "guards": ("guards", "guards.report", "GuardsSection"),
    "controls": ("controls", "controls.report", "ControlsSection"),
    "change": ("change", "controls.report", "ChangeSection"),
    "coverage": ("is_covered", "coverage.report.section", "CoverageSection"),
    "weakened": ("weakened", "weakening.report", "WeakeningSection"),
}


def sections_of(document: Plan) -> Sections:
    """The sections for a plan, or for the record of a run."""
    sections: dict[str, Section] = {}
    for name, (attribute, module, class_name) in _SECTIONS.items():
        if getattr(document, attribute, None):
            section_class = getattr(import_module(f"truegreen.features.{module}"), class_name)
            sections[name] = section_class()
    return Sections(**sections)
