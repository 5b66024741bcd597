"""How each language writes the numbers in a text."""

import re
from decimal import Decimal

from msgspec import Struct

from truegreen.config.guards import Language

# A space, a no-break space and a narrow one.
_SPACES = " \u00a0\u202f"


class Notation(Struct, frozen=True):
    """Its marks within a number, and the few words that the cases need."""

    decimal_mark: str
    # Any one of these may stand between groups of three digits.
    group_marks: str
    # The words for 20, 30, 40, 50 and 60.
    tens: str
    # The word after a number that multiplies it by a thousand million.
    billion: str
    # A sentence in which `{}` stands for a number.
    sentence: str

    @property
    def number(self) -> re.Pattern[str]:
        """Finds a number in digits."""
        groups = f"(?:[{re.escape(self.group_marks)}][0-9]{{3}}(?![0-9]))*"
        return re.compile(f"[0-9]+{groups}(?:{re.escape(self.decimal_mark)}[0-9]+)?")

    def ungrouped(self, written: str) -> str:
        """A number without the marks between its groups."""
        return "".join(character for character in written if character not in self.group_marks)

    def value(self, written: str) -> Decimal:
        """What a number that `number` has found stands for."""
        return Decimal(self.ungrouped(written).replace(self.decimal_mark, "."))

    def written(self, value: Decimal) -> str:
        """A number in digits, with no groups."""
        return f"{value:f}".replace(".", self.decimal_mark)


NOTATIONS: dict[Language, Notation] = {
    "en": Notation(".", ",", "twenty thirty forty fifty sixty", "billion", "It is {}."),
    "de": Notation(
        ",", ".", "zwanzig dreißig vierzig fünfzig sechzig", "Milliarden", "Es sind {}."
    ),
    "es": Notation(
        ",", ".", "veinte treinta cuarenta cincuenta sesenta", "mil millones", "Son {}."
    ),
    "fr": Notation(
        ",", _SPACES, "vingt trente quarante cinquante soixante", "milliards", "Soit {}."
    ),
    "it": Notation(",", ".", "venti trenta quaranta cinquanta sessanta", "miliardi", "Sono {}."),
    "nl": Notation(",", ".", "twintig dertig veertig vijftig zestig", "miljard", "Het is {}."),
    "pt": Notation(",", ".", "vinte trinta quarenta cinquenta sessenta", "bilhões", "São {}."),
}
