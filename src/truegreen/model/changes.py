"""How a path differs between two trees."""

from msgspec import Struct


class Change(Struct, frozen=True, gc=False):
    """`before` and `after` are blob ids. A folder that came or went has neither."""

    before: str | None
    after: str | None
    # Also true of whatever came or went.
    mode_changed: bool = False
    # It is or was a symlink or a submodule.
    is_link: bool = False

    @property
    def is_folder(self) -> bool:
        return self.before is None and self.after is None

    @property
    def came_or_went(self) -> bool:
        return self.before is None or self.after is None
