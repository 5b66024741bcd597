"""A commit gate that answers one question: is this exact git tree green?"""

__version__ = "0.1.0"
