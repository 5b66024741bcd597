"""JavaScript, Python and shell, lowered to one small language of terms, so that each analysis is written once."""
