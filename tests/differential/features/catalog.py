"""All sources and scenes, in groups. A group is drawn first, so that a large one does not crowd out the rest."""

from dataclasses import dataclass

from tests.differential.features import builds, javascript, manifests, packages, programs, python, shadows


@dataclass(frozen=True)
class Group:
    weight: int
    features: list


# By the language of the module.
SOURCES = {
    javascript: [
        Group(9, javascript.SOURCES),
        Group(3, programs.IN_JAVASCRIPT),
        Group(5, manifests.IN_JAVASCRIPT),
        Group(3, packages.IN_JAVASCRIPT),
        Group(2, builds.IN_JAVASCRIPT),
        Group(2, shadows.IN_JAVASCRIPT),
    ],
    python: [
        Group(9, python.SOURCES),
        Group(3, programs.IN_PYTHON),
        Group(2, manifests.IN_PYTHON),
        Group(3, packages.IN_PYTHON),
        Group(2, builds.IN_PYTHON),
        Group(2, shadows.IN_PYTHON),
    ],
}
# By the language of the runtime.
SCENES = {
    "node": [Group(3, javascript.SCENES), Group(1, programs.SCENES_IN_JAVASCRIPT)],
    "python": [Group(7, python.SCENES), Group(1, programs.SCENES_IN_PYTHON)],
    "shell": [Group(3, programs.CHECKS), Group(2, programs.GATES), Group(1, programs.SPECIAL_GATES)],
}
