"""Takes the comments out of a file that no grammar of ours reads. Its name says how they are written."""

import re

from truegreen.syntax.dialects import extension_of

# A quote inside a word is an apostrophe.
_QUOTED = r"""(?P<kept>"(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'|\A#!.*)|"""
_BLOCK, _SLASHES, _HASH = r"(?s:/\*.*?(?:\*/|\Z))", r"(?<![:\w])//.*", r"(?<!\S)#.*"
_WAYS = {
    "html htm xml svg plist md mdx markdown vue svelte astro": r"(?P<kept>)(?s:<!--.*?(?:-->|\Z))",
    "css scss less json jsonc json5 go rs java kt swift c h cc cpp cs prisma proto gradle": (
        f"{_QUOTED}{_BLOCK}|{_SLASHES}"
    ),
    "tf hcl php": f"{_QUOTED}{_BLOCK}|{_SLASHES}|{_HASH}",
    "sql": f"{_QUOTED}{_BLOCK}|--.*",
    "ini cfg service timer": rf"{_QUOTED}{_HASH}|(?m:^[ \t]*;.*)",
}


def without_comments(path: str, text: str) -> str:
    extension = extension_of(path).lower()
    pattern = next(
        (way for names, way in _WAYS.items() if extension in names.split()), _QUOTED + _HASH
    )
    return re.sub(pattern, lambda found: found["kept"] or " ", text)
