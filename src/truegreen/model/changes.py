"""How a path differs between two trees."""

from msgspec import Struct


class Change(Struct, frozen=True, gc=False):
    """What became of one path. `before` and `after` are blob ids, which a folder does not have."""

    before: str | None
    after: str | None
    # Also true of whatever came or went.
    mode_changed: bool = False
    # It is or was a symlink or a submodule.
    is_link: bool = False

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder that came or went."""
        return self.before is None and self.after is None

    @property
    def came_or_went(self) -> bool:
        """Whether one of the two trees lacks the path."""
        return self.before is None or self.after is None
