"""The user's checkout filters, made to work in a git directory that is not the user's."""

from truegreen.git.repository import Repository

GIT_DIR_VARIABLE = "TRUEGREEN_USERS_GIT_DIR"
_COMMANDS = ("smudge", "clean", "process")
# It finds its objects through the store. With the user's remotes in sight, it would download more.
_LFS = "filter.lfs"


def filter_settings(repository: Repository) -> dict[str, str]:
    """The `filter.*` settings, with each command turned to the folder in `GIT_DIR_VARIABLE`.

    A filter looks for its key in the git folder, as git-crypt does, or in that folder's config.
    """
    settings = repository.settings(r"^filter\.")
    for name, command in settings.items():
        driver, _, key = name.rpartition(".")
        if command and key in _COMMANDS and driver != _LFS:
            settings[name] = f'export GIT_DIR="${GIT_DIR_VARIABLE}"; {command}'
    return settings
